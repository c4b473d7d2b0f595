#include "configure/engines/distributions.hpp"
#include "configure/loaded.hpp"
#include "ctk/doctor/checks.hpp"
#include "sys/file.hpp"

namespace accel::ctk {
namespace {

// The check `engines` reads the files, which an engine loads only when it starts.
Problem what_is_loaded(const std::string& engine, const configure::Proposal& current) {
  using Kind = configure::EngineState::Kind;
  const configure::EngineState state = configure::ask_engine(current);
  if (state.kind == Kind::current)
    return {Severity::note, fmt::format("the running {} has loaded our handlers", engine)};
  if (state.kind == Kind::unknown)
    return {Severity::note, fmt::format("not checked: {} {}", engine, state.why)};
  return {Severity::error,
          fmt::format("the running {} {}, so pods do not get what its files say", engine, state.why),
          fmt::format("run `accel-ctk configure {} --restart`", engine)};
}

// The policy is part of our runtime, so it covers no pod that another runtime starts.
Problems check_handlers(const std::string& engine) {
  configure::Proposal current;
  try {
    current = configure::propose({.engine = engine});
  } catch (const Error&) {
    return {Problem::warning("the policy covers no pod of a runtime class that another runtime serves")
                .with_remedy("mend what the check `engines` reports")};
  }
  Problems findings;
  const auto is_written = [](const configure::Change& change) {
    return configure::difference(change).empty();
  };
  if (std::all_of(current.changes.begin(), current.changes.end(), is_written))
    findings.push_back(what_is_loaded(engine, current));
  Strings others;
  for (const auto& [name, program] : current.other_runtimes) {
    if (configure::is_vendors_runtime(program)) {
      findings.push_back(
          Problem::warning(
              "the policy does not cover the runtime {}: {} gives a pod any device that its variables name",
              excerpt(name), excerpt(program))
              .with_remedy("run `accel-ctk configure {} --replace --restart`", engine));
    } else {
      others.push_back(excerpt(name));
    }
  }
  if (!current.is_default) others.emplace_back("pods that name no runtime class");
  if (!others.empty())
    findings.push_back({Severity::note, "not served by us, so outside the policy: " + join(others, ", ")});
  return findings;
}

}  // namespace

Problems check_kubernetes(const HostFacts& host) {
  const configure::Distribution& distribution = configure::find_distribution({});
  const Settings& settings = host.file.settings;
  const bool has_plugin_folder = exists(settings.kubelet_directory + "/device-plugins");
  const std::string unusual = configure::unusual_kubelet_directory(distribution);
  if (!has_plugin_folder && unusual.empty()) return {};
  if (!distribution.how_to_install_instead.empty()) return {};  // check_engines says so.

  Problems findings{{Severity::note, fmt::format("a {} node, with the policy \"{}\"", distribution.name,
                                                 settings.kubernetes_policy)}};
  if (!has_plugin_folder) {
    findings = {{Severity::error,
                 fmt::format("kubelet's record is in {}, so pods get no device from a plugin", unusual),
                 "run `accel-ctk config set kubernetes.kubelet_directory " + unusual + "`"}};
  }
  if (exists(std::string(distribution.config_file)) || distribution.engine == "crio")
    append(findings, check_handlers(std::string(distribution.engine)));
  return findings;
}

}  // namespace accel::ctk
