#include "app/bundle.hpp"
#include "app/memory_limits.hpp"
#include "app/plan_for.hpp"
#include "app/report.hpp"
#include "app/routes.hpp"
#include "app/spec_hooks.hpp"
#include "app/start.hpp"
#include "app/vendors.hpp"
#include "base/problem.hpp"
#include "deliver/spec_writer.hpp"
#include "host/container.hpp"
#include "host/settings/file.hpp"
#include "inject/live_writer.hpp"
#include "inject/steps.hpp"
#include "oci/runtime_call.hpp"
#include "plan/make_plan.hpp"
#include "records/runtime_record.hpp"
#include "records/saved_plan.hpp"
#include "records/store.hpp"
#include "records/user_records.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel {
namespace {

State read_state() {
  State state = parse_state(read_all(STDIN_FILENO, "the container's state"));
  if (state.pid <= 0) {
    throw Error("the container's state has no pid").with_remedy("run this hook at prestart or createRuntime");
  }
  // crun loses its working directory while it binds devices for a user namespace, and reports that as the
  // bundle. The container's first process, which it forked before, is still in the real one.
  if (state.bundle == "/") state.bundle = link_target(fmt::format("/proc/{}/cwd", state.pid)).value_or("/");
  return state;
}

// Under gVisor the state's process is the sandbox, whose files and devices are not the job's.
bool is_gvisor_sandbox(const State& state) {
  const std::string command_line = read_attribute(fmt::format("/proc/{}/cmdline", state.pid));
  return file_name(command_line.substr(0, command_line.find('\0'))).starts_with("runsc");
}

// The hook can be listed several times, and only its first run warns.
bool has_warned_before(const Spec& spec, const std::string& stage, const Strings& arguments,
                       bool may_follow_prestart) {
  return !is_first_hook(spec, stage, arguments) ||
         (stage != "prestart" && may_follow_prestart && lists_hook(spec, "prestart"));
}

}  // namespace

void filter_spec() {
  const std::string text = read_all(STDIN_FILENO, "the spec");
  Spec spec(parse_json(text, "the spec"));
  const SettingsFile settings = load_settings(vendors());
  const Start start = start_from_spec(kPrecreateRoute, spec, ".", settings.settings);
  Bookkeeper books;
  const Plan plan = plan_for(start, settings, books);
  if (plan.is_left_to_hook) {
    // If our runtime comes next, it takes this hook out again and does the work itself.
    spec.add("hooks/createRuntime", hook_entry(sibling_program(kHookProgram), "--alone"));
  } else if (!plan.empty()) {
    const std::string grant = plan.nodes.empty() ? "" : serialize_record(books.record());
    const std::string argument =
        fmt::format("{}={}", kReplayFlag, serialize_hook_work(plan.steps, spec, grant));
    edit_spec(plan, settings.settings, plan.steps.empty() && grant.empty() ? "" : argument, spec);
  }
  write_all(STDOUT_FILENO, spec.journal().empty() ? text : to_text(spec.document()), "the spec");
  report_warnings(kHookProgram, plan.problems);
  report_warnings(kHookProgram, grow_engine_shm(start.container, plan));
}

void replay_steps(const std::string& given) {
  const State state = read_state();
  HookWork work = parse_hook_work(given.empty() ? read_file(saved_plan_path(state.bundle)) : given.substr(1));
  if (is_gvisor_sandbox(state)) refuse_gvisor();
  if (const auto granted = work.grant.empty() ? std::nullopt : parse_record(work.grant)) {
    const Bundle bundle = open_bundle(state.bundle);
    Bookkeeper books(new_record(state.id, state.pid), &bundle.spec);
    books.adopt(*granted, load_settings(vendors()).settings.sharing_policy == "exclusive");
    work.record = books.record().file;
  } else if (is_rootless() && !work.record.empty()) {
    user_records::note_first_process(work.record, state.pid);
  }
  set_memory_limits(work.steps.memory_limits, state.pid);
  if (!work.steps.ports.empty()) {
    LiveProcess process(state.pid);
    process.copy_warnings_to(open_record_for_warnings(work.record));
    add_ports(work.steps.ports, process);
  }
  if (!work.steps.changes_container_files()) return;
  LiveContainer container(state.pid, from_bundle(state.bundle, work.rootfs_path));
  container.copy_warnings_to(open_record_for_warnings(work.record));
  run_file_steps(work.steps, container);
}

void run_alone(const std::string& stage, const Strings& arguments) {
  const State state = read_state();
  const Bundle bundle = open_bundle(state.bundle);
  if (bundle.was_edited || has_replay_hook(bundle.spec)) return;  // The wrapper or `precreate` has done it.

  const SettingsFile settings = load_settings(vendors());
  Start start = start_from_spec(kHookRoute, bundle.spec, bundle.directory, settings.settings, state.id);
  start.container.runs_under_gvisor = is_gvisor_sandbox(state);
  Bookkeeper books(new_record(state.id, state.pid), &bundle.spec);
  const Plan plan = plan_for(start, settings, books);
  if (!plan.gives_devices_or_files()) {
    if (has_warned_before(bundle.spec, stage, arguments, true)) return;
    for (const Problem& problem : plan.problems) LiveProcess(state.pid).warn(problem);
    return;
  }

  set_memory_limits(plan.steps.memory_limits, state.pid);
  LiveContainer container(state.pid, rootfs_path(bundle.spec, bundle.directory), start.container.shm);
  // Singularity and Apptainer enter the root filesystem before they run hooks, and each runs only one stage.
  if (has_warned_before(bundle.spec, stage, arguments, !container.has_entered_rootfs())) container.mute();
  for (const Problem& problem : plan.problems) container.warn(problem);
  container.copy_warnings_to(books.open_for_warnings());
  LiveOptions options{settings.settings.hook_edits_cgroups && !is_rootless(),
                      text_at(bundle.spec.document(), "linux/mountLabel")};
  for (const Node& node : start.container.listed_nodes) {
    if (start.asker.chose_by_cdi) options.allowed_already.push_back(node.number);
  }
  apply_to_live_container(plan, options, container);
}

}  // namespace accel
