#include "app/bundle.hpp"

#include "app/low_level_runtime.hpp"
#include "app/plan_for.hpp"
#include "app/spec_hooks.hpp"
#include "app/start.hpp"
#include "deliver/spec_writer.hpp"
#include "host/container.hpp"
#include "inject/own_tmpfs.hpp"
#include "records/saved_plan.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"
#include "sys/replace.hpp"

namespace accel {

Bundle open_bundle(const std::string& directory, const std::string& config_file) {
  const auto absolute = real_path(directory);
  if (!absolute) check(-1, "open the bundle", directory);
  const std::string path = from_bundle(*absolute, config_file);
  Bundle bundle{*absolute, path, Spec(parse_json(read_file(path), path))};
  if (const auto saved = load_plan(bundle.directory)) {
    bundle.saved_journal = saved->journal;
    bundle.was_edited = bundle.spec.has_edits_from(saved->journal);
    if (bundle.was_edited) bundle.spec.undo(saved->journal);
  }
  return bundle;
}

void edit_spec(const Plan& plan, const Settings& settings, const std::string& hook_argument, Spec& spec) {
  remove_accelerator_hooks(settings, spec);
  apply_to_spec(plan, spec);
  if (hook_argument.empty()) return;
  const std::string hook = sibling_program(kHookProgram);
  check(::access(hook.c_str(), X_OK), "run", hook);
  spec.add("hooks/createRuntime", hook_entry(hook, hook_argument));
}

Problems grow_engine_shm(const Container& container, const Plan& plan) {
  if (container.shm.kind != SharedMemory::Kind::engine_bind || (!plan.shm_bytes && !plan.shm_huge_pages))
    return {};
  return grow_shm(find_directory(container.shm.source, O_NOFOLLOW),
                  OwnTmpfs(/*is_inside=*/false, container.shm), plan);
}

Problems prepare_bundle(Bundle& bundle, const SettingsFile& settings, const std::string& program,
                        const std::string& runtime, Bookkeeper& books) {
  Start start = start_from_spec(kSpecRoute, bundle.spec, bundle.directory, settings.settings,
                                books.record().id, program);
  Container& container = start.container;
  container.runs_under_gvisor = is_gvisor(runtime);
  if (file_name(runtime).starts_with("runc"))
    container.keeps_host_groups = false;  // It ignores the annotation.
  Plan plan = plan_for(start, settings, books);
  // Only the hook learns which process stands for a rootless container.
  const bool needs_hook = !plan.steps.empty() || (plan.is_rootless && !plan.devices.empty());
  if (plan.empty()) {
    if (bundle.was_edited) replace_file(bundle.spec_path, to_text(bundle.spec.document()));
    if (!bundle.saved_journal.is_null()) ::unlink(saved_plan_path(bundle.directory).c_str());
    return plan.problems;
  }
  const std::string unedited = bundle.was_edited ? to_text(bundle.spec.document()) : "";
  const Environment original = variables_of(bundle.spec);
  edit_spec(plan, settings.settings, needs_hook ? std::string(kReplayFlag) : "", bundle.spec);
  if (books.is_restore())
    plan.steps = {.ports = plan.steps.ports,
                  .memory_limits = plan.steps.memory_limits};  // CRIU brings the files back.
  // We may be killed at any point, so the journal on disk must always match the edits in the spec on disk.
  if (bundle.was_edited && bundle.saved_journal != bundle.spec.journal()) {
    replace_file(bundle.spec_path, unedited);
  }
  save_plan(bundle.directory, plan, original, bundle.spec, books.is_saved() ? books.record().file : "");
  replace_file(bundle.spec_path, to_text(bundle.spec.document()));
  Problems problems = plan.problems;
  const Problems late = grow_engine_shm(container, plan);
  books.note_warnings(late);
  append(problems, late);
  return problems;
}

}  // namespace accel
