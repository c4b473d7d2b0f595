#include "ctk/exec.hpp"

#include <cstdlib>

#include "app/planner.hpp"
#include "app/report.hpp"
#include "app/vendors.hpp"
#include "apply/apptainer_output.hpp"
#include "model/refusal.hpp"
#include "scheduler/caller.hpp"
#include "scheduler/slurm.hpp"
#include "sys/error.hpp"
#include "sys/process.hpp"

namespace accel::ctk {
namespace {

// Whether one of the engine's switches is on, by flag or by variable.
bool is_on(const Strings& command, const Environment& caller, const Strings& flags,
           const Strings& variables) {
  // The engine's flags end at the image, but any word may be a flag's value, so only a sure image stops this.
  for (const std::string& word : command) {
    if (contains(flags, word)) return true;
    if (word.ends_with(".sif") || word.find("://") != std::string::npos) break;
  }
  return has(variables, [&](const std::string& name) {
    const std::string value =
        lower(caller.find("APPTAINER_" + name).value_or(caller.value("SINGULARITY_" + name)));
    return value == "1" || value == "true";
  });
}

// Slurm's indices count the whole node when no cgroup constrains the job, but a contained job sees only its
// own.
void renumber_slurm_variables(const Environment& caller, Plan& plan) {
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}) {
    Strings indices = split(caller.value(name), ",");
    if (indices.empty() || !parse_number(indices.front())) continue;
    for (std::size_t i = 0; i < indices.size(); ++i) indices[i] = std::to_string(i);
    plan.set_variable({name, join(indices, ","), "the container sees only the job's devices"});
  }
}

}  // namespace

void exec(const Strings& command) {
  const Environment caller{own_environment()};
  const bool is_contained = is_on(command, caller, {"--contain", "-c", "--containall", "-C", "--compat"},
                                  {"CONTAIN", "CONTAINALL", "COMPAT"});
  SettingsFile settings = load_settings();
  for (const Vendor& vendor : vendors()) (settings.settings.*vendor.settings).default_request = "all";

  // The container keeps the caller's ids and cgroup, so it gains nothing that the caller could not open
  // anyway.
  Container container{.env = caller, .binds_host_nodes = true, .keeps_host_groups = true};
  container.bounding_capabilities = {"CAP_SYS_ADMIN"};
  container.env.add("PATH", "/usr/bin");  // The image's, not the caller's, will apply.

  bool slurm_counts_whole_node = false;
  const auto restrict_inventory = [&](const Vendor& vendor, Inventory& inventory, Strings& warnings) {
    if (hide_denied_devices(vendor, inventory, warnings)) return;
    slurm_counts_whole_node |= withhold_other_jobs_devices(caller, inventory);
  };
  Plan plan =
      make_plan(container, settings, {.restrict_inventory = restrict_inventory, .needs_no_hook = true});
  if (slurm_counts_whole_node && is_contained) renumber_slurm_variables(caller, plan);
  for (const Stack& stack : plan.steps.stacks) {
    if (stack.rival_libraries.empty()) continue;
    plan.warnings.push_back(
        fmt::format("the host's {} libraries will outrank any that the image has", stack.vendor));
  }
  report_warnings("accel-ctk", plan.warnings);

  const bool evaluates = !is_on(command, caller, {"--no-eval", "--compat"}, {"NO_EVAL", "COMPAT"});
  for (const std::string& entry : apptainer_variables(plan, caller, evaluates).entries) {
    const std::size_t equals = entry.find('=');
    check(::setenv(entry.substr(0, equals).c_str(), entry.substr(equals + 1).c_str(), 1), "set", entry);
  }
  become(command.front(), command);
}

}  // namespace accel::ctk
