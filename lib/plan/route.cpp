#include "plan/make_plan.hpp"

namespace accel {
namespace {

// Apptainer reads scripts when the container starts, which gives a hook a way to set variables after all.
void add_startup_script(const Container& container, Plan& plan) {
  GeneratedFile script{.path = container.startup_script, .reason = "sets the container's variables"};
  for (const Variable& variable : plan.process.variables) {
    if (!variable.is_informative)
      script.content += fmt::format("export {}=\"{}\"\n", variable.name, escaped(variable.value, "$`\\\""));
  }
  if (script.content.empty()) return;
  plan.steps.directory = private_directory_of(container);
  plan.steps.files.push_back(script);
}

void require_place_for_driver(const Container& container, const Steps& steps) {
  if (!steps.drivers.empty() && !steps.may_write_rootfs) {
    throw Error("the container's /etc cannot be written, and a hook cannot set LD_LIBRARY_PATH instead")
        .with_remedy("use accel-container-runtime as the runtime");
  }
  if (has(container.volumes, [&](const Volume& volume) { return volume.destination == steps.directory; })) {
    throw Error("a volume is mounted at {}, where the driver goes", steps.directory).with_remedy("move it");
  }
}

}  // namespace

void fit_to_route(const Container& container, const Route& route, Plan& plan) {
  Strings missing;
  if (!route.sets_variables) {
    require_place_for_driver(container, plan.steps);
    if (!container.startup_script.empty()) add_startup_script(container, plan);
    for (const Variable& variable : plan.process.variables) {
      if (container.startup_script.empty() && !variable.is_informative)
        missing.push_back(variable.name + "=" + excerpt(variable.value));
    }
  }
  // The system calls only make a job faster, so they are not worth a warning at every start.
  if (!route.sets_privileges) {
    for (const auto& capability : plan.process.capabilities) missing.push_back(capability.value);
    for (const auto& group : plan.process.groups)
      missing.push_back(fmt::format("the group {}, which {}", group.value, group.reason));
  }
  if (plan.cpus && !route.sets_cpus) missing.push_back("the CPU set " + plan.cpus->value);
  if (missing.empty()) return;
  plan.problems.push_back(Problem::warning("a hook cannot give the container {}", join(missing, " or "))
                              .with_remedy("{}", route.remedy));
}

}  // namespace accel
