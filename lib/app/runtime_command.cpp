#include "app/bundle.hpp"
#include "app/checkpoint.hpp"
#include "app/low_level_runtime.hpp"
#include "app/report.hpp"
#include "app/routes.hpp"
#include "app/vendors.hpp"
#include "host/settings/file.hpp"
#include "records/runtime_record.hpp"
#include "records/store.hpp"
#include "sys/process.hpp"

namespace accel {
namespace {

constexpr std::string_view kRuntimeProgramName = "accel-container-runtime";

// Edits the bundle, and returns the low-level runtime that will start it.
std::string prepare_start(const std::string& program, const RuntimeCall& call) {
  // The id is in use. The low-level runtime that owns it reports the clash, and its bundle stays as it is.
  const std::optional<std::string> owner = recorded_runtime(call);
  if (runtime_with_state(call)) return owner ? *owner : runtime_without_record(call);
  if (owner) throw Error("a container with the id {} already exists", excerpt(call.container_id));

  const SettingsFile settings = load_settings(vendors());
  Bundle bundle = open_bundle(call.bundle, call.config_file);
  std::string runtime = runtime_for_new_container(call, bundle.spec, settings);
  Bookkeeper books(new_record(call, runtime), &bundle.spec);
  if (const auto checkpointed = prepare_restore(call)) books.restore(*checkpointed);
  report_warnings(kRuntimeProgramName, prepare_bundle(bundle, settings, program, runtime, books));
  if (books.is_saved()) return runtime;
  // No `delete` follows a foreground run to remove its record, so without devices it gets one only if the
  // low-level runtime is not the usual runc or crun.
  if (call.is_foreground_run && is_usual_runtime(runtime)) {
    books.forget();
  } else {
    books.save();
  }
  return runtime;
}

// Returns only after a `delete`, with its exit status.
int hand_over(const std::string& program, const RuntimeCall& call, Strings arguments) {
  using Action = RuntimeCall::Action;
  const std::optional<std::string> known =
      call.action == Action::start ? prepare_start(program, call) : recorded_runtime(call);
  const std::string runtime = known ? *known : runtime_without_record(call);
  if (call.action == Action::checkpoint) prepare_checkpoint(call);
  if (call.action == Action::exec) replay_into_exec(call, runtime);
  if (call.action == Action::update) replay_into_update(call, runtime);
  arguments.insert(arguments.begin(), runtime);
  // The record must outlive a `delete` that fails, so we wait for the result.
  if (const auto status = call.action == Action::remove ? run_and_wait(arguments) : std::nullopt) {
    settle_record(call);
    return *status;
  }
  exec_program(runtime, arguments);
}

}  // namespace

int runtime_command(const std::string& program, const Strings& arguments) {
  const RuntimeCall call = parse_runtime_call(arguments);
  int runtimes_status = 0;
  const int own_status = run_reporting_failure(
      kRuntimeProgramName, call.log_file, [&] { runtimes_status = hand_over(program, call, arguments); });
  return own_status != 0 ? own_status : runtimes_status;
}

}  // namespace accel
