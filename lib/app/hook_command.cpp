#include <fmt/format.h>
#include <sys/sysmacros.h>

#include "app/report.hpp"
#include "app/routes.hpp"
#include "app/spec_hooks.hpp"
#include "app/vendors.hpp"
#include "oci/runtime_call.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel {
namespace {

constexpr const char* kUsage = R"(Usage: accel-container-hook STAGE

Gives a container the accelerators that it asks for. Engines run it as an OCI hook.

  prestart, createRuntime   give the created container its devices; its state is on standard input
  precreate                 edit the spec on standard input, and print it (Podman)
  poststart, poststop       do nothing)";

// Podman and crun give a hook no standard error, and would report only its exit status.
void use_parents_stderr_if_ours_is_null() {
  struct stat own {};
  if (::fstat(STDERR_FILENO, &own) != 0 || !S_ISCHR(own.st_mode) || own.st_rdev != makedev(1, 3)) return;
  if (const Fd engines = standard_error_of(::getppid())) ::dup2(engines.get(), STDERR_FILENO);
}

// Podman shows crun's log in place of its standard error, unless the log holds more than crun's one line.
std::string log_file_of_crun() {
  const std::string parent = fmt::format("/proc/{}/", ::getppid());
  const Strings command = split(read_attribute(parent + "cmdline"), std::string_view("\0", 1));
  if (command.empty() || file_name(command.front()) != "crun") return {};
  const std::string log = parse_runtime_call({command.begin() + 1, command.end()}).log_file;
  return log.starts_with('/') ? log : "";
}

// The vendors' hooks take -debug and -config FILE before the stage. We ignore both, because our settings are
// always in one place.
std::string stage_of(const Strings& arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i].starts_with('-')) return arguments[i];
    if (arguments[i].ends_with("-config")) ++i;
  }
  return {};
}

void serve_vendors_command(const Vendor& vendor, const std::string& program, Strings arguments) {
  CommandCall call = vendor.parse_command(arguments);
  if (call.is_question) {
    arguments.insert(arguments.begin(), std::string(vendor.command_name));
    exec_program(sibling_program("accel-ctk"), arguments);
  }
  // Apptainer's own --nv gives every GPU even with --contain, but then names none to this command.
  // Our link in its configuration directory stands in for that --nv.
  if (call.flags.devices.empty() && file_name(parent_path(program)) == kApptainerLinkDirectory)
    call.flags.devices = {"all"};
  serve_command(vendor, call);
}

}  // namespace

int hook_command(const std::string& program, const Strings& arguments) {
  ::umask(0);  // Every call that creates a file gives the exact mode.
  const std::string name = file_name(program);
  for (const Vendor& vendor : vendors()) {
    if (vendor.command_name.empty() || name != vendor.command_name) continue;
    return run_reporting_failure(name, "", [&] { serve_vendors_command(vendor, program, arguments); });
  }
  if (contains(arguments, "--version") || contains(arguments, "-version")) {
    write_line(STDOUT_FILENO, std::string(kHookProgram) + " " + ACCEL_VERSION);
    return 0;
  }
  for (const Vendor& vendor : vendors()) {
    if (vendor.cdi_hook_name.empty() || name != vendor.cdi_hook_name) continue;
    return run_reporting_failure(name, "", [&] { serve_cdi_hook(vendor, arguments); });
  }
  if (name == kEnrootHookName) return run_reporting_failure(kHookProgram, "", serve_enroot);
  const std::string stage = stage_of(arguments);
  if (stage == "poststart" || stage == "poststop") return 0;
  if (stage != "prestart" && stage != "createRuntime" && stage != "precreate") {
    const bool was_asked = contains(arguments, "--help") || contains(arguments, "-h");
    write_line(was_asked ? STDOUT_FILENO : STDERR_FILENO, kUsage);
    return was_asked ? 0 : 2;
  }
  use_parents_stderr_if_ours_is_null();
  return run_reporting_failure(kHookProgram, log_file_of_crun(), [&] {
    if (stage == "precreate") return filter_spec();
    if (arguments.back().starts_with(kReplayFlag)) {
      return replay_steps(arguments.back().substr(kReplayFlag.size()));
    }
    run_alone(stage, arguments);
  });
}

}  // namespace accel
