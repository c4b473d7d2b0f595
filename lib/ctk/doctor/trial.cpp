#include "ctk/doctor/trial.hpp"

#include "app/plan_for.hpp"
#include "app/start.hpp"
#include "ctk/doctor/checks.hpp"
#include "ctk/output/wording.hpp"
#include "ctk/vendor_list.hpp"

namespace accel::ctk {
namespace {

// One line of the probe's input, and its answer.
struct Step {
  std::string verb;
  std::string subject;
  std::string answer;
};

// As a monitor, the container takes no device from anybody.
Strings trial_variables(const Vendor& tried) {
  Strings variables{"PATH=/usr/bin:/bin", "ACCEL_MONITOR=yes", "ACCEL_RDMA=none",
                    fmt::format("{}={}=all", kNeutralVariable, tried.cdi_kind)};
  if (!tried.capabilities_variable.empty())
    variables.push_back(fmt::format("{}=compute,utility", tried.capabilities_variable));
  return variables;
}

std::vector<Step> steps_for(const VendorTools& tools, const Plan& plan) {
  std::vector<Step> steps;
  for (const Node& node : plan.nodes) {
    if (tools.may_open == nullptr || tools.may_open(node)) steps.push_back({"open", node.path});
  }
  for (const Driver& driver : plan.steps.drivers) {
    for (const DriverFile& file : driver.files) {
      if (file.kind == DriverFile::Kind::library) steps.push_back({"load", file.names.front()});
    }
  }
  if (!tools.start_function.empty())
    steps.push_back({"call", fmt::format("{} {}", tools.start_library, tools.start_function)});
  return steps;
}

// One finding for the steps that worked, and one for each way of failing.
void report_steps(const std::vector<Step>& steps, const std::string& verb, const Problem& if_failed,
                  Problems& findings) {
  std::map<std::string, Strings> by_answer;
  for (const Step& step : steps) {
    if (step.verb == verb) by_answer[step.answer].push_back(step.subject);
  }
  for (const auto& [answer, subjects] : by_answer) {
    const std::string names = join(fold_numbered(subjects), " ");
    if (answer == "ok") {
      findings.push_back({Severity::note, fmt::format("{}ed {}", verb, names)});
    } else {
      findings.push_back(if_failed.with_suffix(fmt::format("cannot {} {}: {}", verb, names, answer)));
    }
  }
}

Problem report_start(const VendorTools& tools, const std::string& answer) {
  if (answer == "returned 0") return {Severity::note, fmt::format("{} succeeded", tools.start_function)};
  if (answer.starts_with("returned") || tools.info->driver_comes_from_host) {
    return {Severity::error, fmt::format("{} failed: {}", tools.start_function, answer),
            "mend the faults above, and check dmesg"};
  }
  return Problem::warning("{} was not called: {}", tools.start_function, answer)
      .with_remedy("pass --rootfs with an image that has {}", tools.start_library);
}

Problems try_vendor(const Vendor& vendor, const HostFacts& host) try {
  const VendorTools& tools = tools_of(vendor);
  const Strings variables = trial_variables(vendor);
  // The plan is for the very spec that the probe will run in.

  const Plan plan =
      plan_for(start_from_spec(kSpecRoute, Spec(trial_spec(variables)), "", host.file.settings), host.file);
  if (plan.devices.empty()) throw Error("the settings give a plain container none of the devices");
  std::vector<Step> steps = steps_for(tools, plan);
  Strings lines;
  for (const Step& step : steps) lines.push_back(step.verb + " " + step.subject);
  const Strings answers = run_probe(lines, variables, plan, host.options.rootfs);
  for (std::size_t i = 0; i < steps.size(); ++i) steps[i].answer = answers[i];

  Problems findings{{Severity::note, "a container started"}};
  report_steps(steps, "open", {Severity::error, "", "check dmesg, and whether the node opens on the host"},
               findings);
  report_steps(steps, "load", {Severity::warning, "", "jobs that need it need an image with what it lacks"},
               findings);
  if (!tools.start_function.empty()) findings.push_back(report_start(tools, steps.back().answer));
  return findings;
} catch (const Error& error) {
  return {or_remedy(error.problem().with_prefix("no container started: "),
                    "mend the faults above; an image for --rootfs needs glibc")};
}

}  // namespace

Problems check_by_running(const HostFacts& host) {
  Problems findings;
  for (const Survey& survey : host.options.runs ? host.in_use() : std::vector<Survey>{}) {
    for (const Problem& finding : try_vendor(*survey.vendor, host))
      findings.push_back(finding.with_prefix(fmt::format("{}: ", survey.vendor->title)));
  }
  return findings;
}

}  // namespace accel::ctk
