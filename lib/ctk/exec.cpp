#include "ctk/exec.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "app/planner.hpp"
#include "app/report.hpp"
#include "app/vendors.hpp"
#include "ctk/apptainer_command.hpp"
#include "plan/finish.hpp"
#include "scheduler/caller.hpp"
#include "sys/error.hpp"
#include "sys/process.hpp"

namespace accel::ctk {
namespace {

// The container keeps the caller's ids and cgroup, so it gains nothing that the caller could not open anyway.
Container container_for(const ApptainerCommand& command, const Environment& env) {
  Container container{.env = env,
                      .bounding_capabilities{"CAP_SYS_ADMIN"},
                      .binds_host_nodes = true,
                      .keeps_host_groups = true};
  container.env.add("PATH", "/usr/bin");  // The image's, not the caller's, will apply.
  const std::string_view rocm_variable = vendor_named("amd").capabilities_variable;
  if (command.asked_for_rocm && !env.find(rocm_variable)) container.env.add(rocm_variable, "all");
  return container;
}

void warn_of_what_is_lost(const ApptainerCommand& command, Plan& plan) {
  for (const Stack& stack : plan.steps.stacks) {
    if (!command.asked_for_rocm || stack.vendor != "amd") append(plan.warnings, flat_mount_warnings(stack));
  }
  append(plan.warnings, lost_in_apptainer(plan, command.run));
}

void set_variables(const Environment& variables) {
  for (const std::string& entry : variables.entries) {
    const std::string name = entry.substr(0, entry.find('='));
    check(::setenv(name.c_str(), entry.substr(name.size() + 1).c_str(), 1), "set", name);
  }
}

// The other ways to say --nv and --rocm: the user's variables, and `always use` in the site's file.
void turn_engines_own_support_off() {
  for (const char* name : {"NV=0", "NVCCLI=0", "ROCM=0", "NV_OFF=1", "ROCM_OFF=1"}) {
    set_variables({{std::string("APPTAINER_") + name, std::string("SINGULARITY_") + name}});
  }
}

}  // namespace

void exec(const Strings& words) {
  const Environment env{own_environment()};
  const ApptainerCommand command = read_apptainer_command(words, env);
  SettingsFile settings = load_settings();
  for (const Vendor& vendor : vendors()) (settings.settings.*vendor.settings).default_request = "all";

  Caller caller(env);
  Plan plan =
      make_plan(container_for(command, env), settings,
                {.restrict_inventory = std::bind_front(&Caller::restrict, &caller), .needs_no_hook = true});
  caller.complete(plan, command.run.has_own_dev);
  warn_of_what_is_lost(command, plan);
  report_warnings("accel-ctk", plan.warnings);
  if (!plan.warnings.empty()) plan.set_variable(warnings_variable(plan.warnings));

  set_variables(apptainer_variables(plan, env, command.run));
  turn_engines_own_support_off();
  become(command.words.front(), command.words);
}

}  // namespace accel::ctk
