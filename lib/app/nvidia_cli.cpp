#include "app/nvidia_cli.hpp"

#include <unistd.h>

#include <map>

#include "app/planner.hpp"
#include "app/vendors.hpp"
#include "apply/apptainer_output.hpp"
#include "apply/carriage.hpp"
#include "apply/live_output.hpp"
#include "model/refusal.hpp"
#include "scheduler/caller.hpp"
#include "scheduler/job_environment.hpp"
#include "sys/process.hpp"

namespace accel {
namespace {

void require_configure(const Strings& operands) {
  if (operands.empty() || operands.front() != "configure") {
    throw Refusal(
        "as nvidia-container-cli, only `configure [OPTION]... ROOTFS` is supported; try `accel-ctk list`");
  }
  if (operands.size() != 2 || !operands.back().starts_with('/')) {
    throw Refusal("`configure` needs one operand, the absolute path of the container's root");
  }
}

// There is no spec that would tell of volumes.
void require_images_own_etc(const Root& root) {
  if (root.find("/etc") && !root.find("/etc", Root::Reach::own_mount)) {
    throw Refusal(
        "/etc is bound from the host, so the driver cannot be entered in its linker cache; bind single files "
        "instead");
  }
}

void deliver_variables(const LiveContainer& container, Plan& plan) {
  const Strings missing = left_behind(plan, {.capabilities = true});
  if (missing.empty()) return;
  const GeneratedFile script = apptainer_environment_script(plan);
  if (container.root().find(parent_path(script.path))) {
    plan.steps.directory = kPrivateDirectory;
    plan.steps.files.push_back(script);
  } else {
    plan.warnings.push_back("a hook cannot give the container " + join(missing, " or ") +
                            "; add that yourself");
  }
}

// Apptainer shows what we print only if we fail.
void borrow_callers_standard_error() {
  if (const Fd callers = standard_error_of(::getppid())) ::dup2(callers.get(), STDERR_FILENO);
}

}  // namespace

NvidiaCliCall parse_nvidia_cli(const Strings& arguments) {
  const Vendor& nvidia = vendor_named("nvidia");
  const std::map<std::string, std::string> list_variables{{"device", std::string(nvidia.devices_variable)},
                                                          {"mig-config", "NVIDIA_MIG_CONFIG_DEVICES"},
                                                          {"mig-monitor", "NVIDIA_MIG_MONITOR_DEVICES"},
                                                          {"imex-channel", "NVIDIA_IMEX_CHANNELS"}};
  const Strings ignored_with_value{"root", "ldconfig", "ldcache", "debug", "cuda-compat-mode"};
  const Strings ignored{
      "user",       "load-kmods",      "no-pivot",         "no-devbind",     "no-create-imex-channels",
      "no-cntlibs", "no-persistenced", "no-fabricmanager", "no-gsp-firmware"};
  NvidiaCliCall call;
  Strings operands;
  std::map<std::string, Strings> lists;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (!word.starts_with("--")) {
      operands.push_back(word);
      continue;
    }
    const std::string name = word.substr(2, word.find('=') - 2);
    const auto value = [&] {
      if (contains(word, '=')) return word.substr(word.find('=') + 1);
      if (++i == arguments.size()) throw Refusal("{} needs a value", excerpt(word));
      return arguments[i];
    };
    if (const auto list = list_variables.find(name); list != list_variables.end()) {
      lists[list->second].push_back(value());
    } else if (contains(nvidia.driver_capabilities, name)) {
      lists[std::string(nvidia.capabilities_variable)].push_back(name);
    } else if (name == "require") {
      const std::string variable = "NVIDIA_REQUIRE_" + std::to_string(call.env.entries.size());
      call.env.add(variable, value());
    } else if (name == "pid") {
      call.pid = parse_number<pid_t>(value()).value_or(0);
      if (call.pid <= 0) throw Refusal("--pid needs a process id");
    } else if (name == "no-cgroups") {
      call.edits_cgroup = false;
    } else if (contains(ignored_with_value, name)) {
      value();
    } else if (!contains(ignored, name)) {
      if (!operands.empty() && operands.front() != "configure") {
        break;  // The command is the better complaint.
      }
      throw Refusal("unknown option {}", excerpt(word));
    }
  }
  require_configure(operands);
  call.root = operands.back();
  call.env.add(nvidia.devices_variable, "none");  // Without --device: the driver, but no GPU.
  for (const auto& list : lists) call.env.add(list.first, join(list.second, ","));
  return call;
}

void run_nvidia_cli(const Strings& arguments) {
  const NvidiaCliCall call = parse_nvidia_cli(arguments);
  SettingsFile settings = load_settings();
  for (const Vendor& vendor : vendors()) (settings.settings.*vendor.settings).default_request.clear();

  // Without --pid the container is the caller's own, and keeps the caller's cgroup and ids. Binding the
  // host's nodes then gives nothing that the caller could not open anyway, so no selector needs guarding.
  const bool is_callers_own = call.pid == 0;
  const Container facts{.env = call.env,
                        .bounding_capabilities{"CAP_SYS_ADMIN"},
                        .binds_host_nodes = is_callers_own,
                        .keeps_host_groups = is_callers_own,
                        .asked_with_gpus_flag = true};
  Caller caller(is_callers_own ? job_environment() : Environment{});
  PlanningOptions options;
  if (is_callers_own) options.restrict_inventory = std::bind_front(&Caller::restrict, &caller);
  Plan plan = make_plan(facts, settings, options);

  LiveContainer container(call.pid, call.root);
  if (container.namespaces().has_own_users()) plan.nodes_are_bound = true;
  if (!plan.steps.stacks.empty()) require_images_own_etc(container.root());
  caller.complete(plan, container.own_dev().has_value());
  deliver_variables(container, plan);
  if (is_callers_own) borrow_callers_standard_error();
  for (const std::string& warning : plan.warnings) container.warn(warning);
  const bool edits_cgroup =
      !is_callers_own && call.edits_cgroup && settings.settings.hook_edits_cgroups && !is_rootless();
  apply_to_live_container(plan, {.edits_cgroup = edits_cgroup}, container);
}

}  // namespace accel
