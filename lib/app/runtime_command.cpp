#include "app/runtime_command.hpp"

#include "app/bundle.hpp"
#include "app/low_level_runtime.hpp"
#include "app/replay.hpp"
#include "app/report.hpp"
#include "sys/process.hpp"

namespace accel {

int runtime_command(Strings arguments) {
  constexpr std::string_view kProgram = "accel-container-runtime";
  const RuntimeCall call = parse_runtime_call(arguments);
  return run_reporting_failure(kProgram, call.log_file, [&] {
    const SettingsFile settings = load_settings();
    const std::string runtime = find_low_level_runtime(settings.settings.runtimes);
    std::optional<Bundle> bundle;  // Out here, because exec frees it faster than its destructor would.
    switch (call.action) {
      case RuntimeCall::Action::start:
        prefault_heap();
        bundle = open_bundle(call.bundle, call.config_file);
        report_warnings(kProgram, prepare_bundle(*bundle, settings));
        break;
      case RuntimeCall::Action::exec: replay_into_exec(call, runtime); break;
      case RuntimeCall::Action::update: replay_into_update(call, runtime); break;
      case RuntimeCall::Action::pass_through: break;
    }
    arguments.insert(arguments.begin(), runtime);
    become(runtime, arguments);
  });
}

}  // namespace accel
