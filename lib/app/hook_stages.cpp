#include "app/hook_stages.hpp"

#include "app/bundle.hpp"
#include "app/low_level_runtime.hpp"
#include "app/planner.hpp"
#include "app/report.hpp"
#include "app/spec_hooks.hpp"
#include "apply/carriage.hpp"
#include "apply/live_output.hpp"
#include "apply/ports.hpp"
#include "apply/saved_plan.hpp"
#include "apply/steps.hpp"
#include "model/refusal.hpp"
#include "oci/container_facts.hpp"
#include "oci/state.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

State read_state() {
  State state = parse_state(read_all(STDIN_FILENO, "the container's state"));
  if (state.pid <= 0) {
    throw Refusal("the container's state has no pid; run this hook at prestart or createRuntime");
  }
  // crun loses its working directory while it binds devices for a user namespace, and reports that as the
  // bundle. The container's first process, which it forked before, is still in the real one.
  if (state.bundle == "/") state.bundle = link_target(fmt::format("/proc/{}/cwd", state.pid)).value_or("/");
  return state;
}

// Under gVisor the state's process is the sandbox, whose files and devices are not the job's.
void require_host_kernel(const State& state) {
  if (file_name(read_attribute(fmt::format("/proc/{}/cmdline", state.pid)).c_str()).starts_with("runsc"))
    refuse_gvisor();
}

void require_feasible_alone(const Container& container, const Steps& steps) {
  if (!steps.stacks.empty() && !steps.may_write_root) {
    throw Refusal(
        "the container's /etc cannot be written, and a hook cannot set LD_LIBRARY_PATH instead; use "
        "accel-container-runtime as the runtime");
  }
  if (has(container.volumes, [&](const Volume& volume) { return volume.destination == steps.directory; })) {
    throw Refusal("a volume is mounted at {}, where the driver goes; move it", steps.directory);
  }
}

}  // namespace

void filter_spec() {
  const std::string text = read_all(STDIN_FILENO, "the spec");
  Spec spec(parse_json(text, "the spec"));
  const Container container = read_container_and_hooks(spec, ".");
  const SettingsFile settings = load_settings();
  Plan plan = make_plan(container, settings);
  require_current_cdi(container, plan);
  if (!plan.empty()) {
    edit_spec(plan, settings.settings,
              fmt::format("{}={}", kReplayFlag, serialize_hook_work(plan.steps, spec)), spec);
  }
  write_all(STDOUT_FILENO, plan.empty() ? text : to_text(spec.document()), "the spec");
  grow_engine_shm(container, plan);
  report_warnings(kHookProgram, plan.warnings);
}

void replay_steps(const std::string& given) {
  const State state = read_state();
  const auto [root, steps] =
      parse_hook_work(given.empty() ? read_file(saved_plan_path(state.bundle)) : given.substr(1));
  require_host_kernel(state);
  if (!steps.ports.empty()) add_ports(steps.ports, LiveProcess(state.pid));
  if (!steps.needs_root()) return;
  LiveContainer container(state.pid, from_bundle(state.bundle, root));
  run_root_steps(steps, container);
}

void equip_alone(const std::string& stage, const Strings& arguments) {
  const State state = read_state();
  const Bundle bundle = open_bundle(state.bundle);
  if (bundle.was_edited || has_replay_hook(bundle.spec)) return;  // The wrapper or `precreate` has done it.

  const SettingsFile settings = load_settings();
  const Container facts = read_container_and_hooks(bundle.spec, bundle.directory);
  Plan plan = make_plan(facts, settings);
  require_current_cdi(facts, plan);
  if (!plan.gives_devices_or_files()) {
    if (!is_first_hook(bundle.spec, stage, arguments) ||
        (stage != "prestart" && lists_hook(bundle.spec, "prestart")))
      return;
    for (const std::string& warning : plan.warnings) LiveProcess(state.pid).warn(warning);
    return;
  }
  require_host_kernel(state);
  require_feasible_alone(facts, plan.steps);
  if (const Strings missing = left_behind(plan, {}); !missing.empty()) {
    plan.warnings.push_back("a hook cannot give the container " + join(missing, " or ") +
                            "; add that yourself, or use accel-container-runtime as the runtime");
  }

  LiveContainer container(state.pid, root_path(bundle.spec, bundle.directory));
  // Runtimes that change the root first, Singularity and Apptainer, each know only one of the two stages.
  const bool follows_prestart = stage != "prestart" && !container.has_changed_root();
  if ((follows_prestart && lists_hook(bundle.spec, "prestart")) ||
      !is_first_hook(bundle.spec, stage, arguments)) {
    container.mute();
  }
  for (const std::string& warning : plan.warnings) container.warn(warning);
  const bool edits_cgroup = settings.settings.hook_edits_cgroups && !is_rootless();
  apply_to_live_container(plan, {edits_cgroup, text_at(bundle.spec.document(), "linux/mountLabel")},
                          container);
}

}  // namespace accel
