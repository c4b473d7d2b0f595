#include "ctk/uninstall/uninstall.hpp"

#include "admin/cdi.hpp"
#include "admin/terminal.hpp"
#include "app/spec_hooks.hpp"
#include "app/vendors.hpp"
#include "configure/configure.hpp"
#include "configure/engines/docker_daemon.hpp"
#include "ctk/uninstall/stand_ins.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"
#include "sys/replace.hpp"

namespace accel::ctk {
namespace {

// UNIT follows. The file says which run of that unit had our runtime loaded, and a reboot deletes it.
constexpr std::string_view kLoadedBy = "/run/accel-ctk.loaded-by-";

void tell(const std::string& line) { print(printable(line) + "\n"); }

// Empty if it does not run.
std::string current_run_of(const std::string& unit) {
  if (!exists("/run/systemd/system") || !configure::run_from_path({"systemctl", "is-active", unit}))
    return {};
  return configure::run_from_path({"systemctl", "show", "--value", "--property", "InvocationID", unit})
      .value_or("");
}

// What stays of the registration, as sentences.
Strings unregister_from(const std::string& engine) try {
  const configure::Proposal proposal =
      configure::show_and_write({.engine = engine, .remove = true}, {}).proposal;
  // We restart no engine. It calls the stand-in until its administrator does.
  if (!proposal.restart.empty() && proposal.restart[0] != "reload") {
    const std::string& unit = proposal.restart[1];
    if (const std::string run = current_run_of(unit); !run.empty())
      replace_file(std::string(kLoadedBy) + unit, run);
  }
  return proposal.kept_names.empty() ? Strings{} : Strings{configure::kept_names_text(engine, proposal)};
} catch (const Error& error) {
  tell(fmt::format("Warning: {}. If {}'s configuration names our runtime, remove that by hand.", error.what(),
                   engine));
  return {};
}

// False if Docker may still have our runtime loaded.
bool reload_running_docker(const configure::DockerDaemon& docker) try {
  if (docker.pid == 0 || configure::has_loaded_runtimes(docker) == true) return true;
  tell("Ran: " + configure::reload_docker(docker));
  return configure::has_loaded_runtimes(docker) == true;
} catch (const Error& error) {
  tell(fmt::format("Warning: {}.", error.what()));
  return false;
}

// Why engines may call our runtime although no file names it. Empty if none does.
std::string find_hidden_caller(bool has_docker_reloaded) {
  std::string reason = has_docker_reloaded ? "" : "Docker has not reloaded";
  for (const std::string& marker : matches_of(std::string(kLoadedBy) + "*")) {
    const std::string unit = marker.substr(kLoadedBy.size());
    if (current_run_of(unit) == read_file(marker)) {
      reason = fmt::format("it is loaded until `systemctl restart {}`", unit);
    } else {
      remove_if_present(marker);
    }
  }
  return reason.empty() && has_other_containers() ? "containers that were started with it remain" : reason;
}

bool calls_our_hook(const std::string& path) try {
  return parse_cdi_names(read_file(path), path).host_paths.contains(sibling_program(kHookProgram));
} catch (const Error&) {
  return false;  // Engines skip it.
}

void withdraw_cdi_files() {
  if (exists("/run/systemd/system"))
    configure::run_from_path({"systemctl", "stop", "accel-cdi-refresh.path", "accel-cdi-refresh.service"});
  const Fd lock = lock_cdi_files();
  for (const std::string_view directory : kCdiDirectories) {
    for (const std::string& path : cdi_files_in(directory)) {
      if (!calls_our_hook(path)) continue;
      const bool is_ours = is_our_named_file(path) || has(vendors(), [&](const Vendor& vendor) {
                             return file_name(path) == cdi_file_name(vendor);
                           });
      if (!is_ours) check(::rename(path.c_str(), (path + ".disabled").c_str()), "rename", path);
      remove_cdi_file(path);
      tell(is_ours ? "Removed " + path
                   : fmt::format("Renamed {0}, which calls our hook, to {0}.disabled", path));
    }
  }
}

std::string script_or_nothing() try { return stand_in_script(); } catch (const Error&) {
  return {};  // Without runc or crun no container runs.
}

void tell_of_vendors_name(const std::string& path, const std::string& reason) {
  tell(
      fmt::format("{0} stays as a script that runs plain runc or crun, because {1}. Installing the vendor's "
                  "toolkit replaces it. Otherwise run `rm {0}` once that is over.",
                  path, reason));
}

// Deletes the stand-ins that nothing calls, and prepares those that will be needed. Returns what stays.
Strings settle_runtime_paths(const std::string& script, const std::string& hidden_caller,
                             bool is_for_package) {
  std::map<std::string, Strings> by_reason;
  for (const std::string& path : script.empty() ? Strings{} : runtime_paths()) {
    const bool has_our_name = configure::is_our_runtime(path);
    const std::string reason = has_our_name && !hidden_caller.empty() ? hidden_caller : caller_of(path);
    if (reason.empty()) {
      if (is_stand_in(path) && remove_if_present(path)) tell("Removed " + path);
    } else if (!has_our_name && is_stand_in(path)) {
      tell_of_vendors_name(path, reason);
    } else {
      if (is_for_package) leave_after_removal(path, script);
      by_reason[reason].push_back(path);
    }
  }
  Strings staying;
  for (const auto& [reason, paths] : by_reason) {
    const bool is_script = is_for_package || is_stand_in(paths.front());
    staying.push_back(fmt::format("{} {}, because {}.",
                                  is_script ? "A script that runs plain runc or crun stays at" : "Keep",
                                  join(paths, ", "), reason));
  }
  return staying;
}

}  // namespace

void uninstall(bool is_for_package) {
  if (::geteuid() != 0)
    throw Error("only root can uninstall")
        .with_remedy("for rootless Docker, run `accel-ctk configure docker --remove --restart`");
  const std::string script = script_or_nothing();  // It reads a note that the removal deletes.
  withdraw_cdi_files();
  Strings staying;
  for (const char* engine : {"docker", "containerd", "crio", "podman", "apptainer", "enroot"})
    append(staying, unregister_from(engine));
  const std::string hidden = find_hidden_caller(
      reload_running_docker(configure::find_docker_daemon({}).value_or(configure::DockerDaemon{})));

  append(staying, settle_runtime_paths(script, hidden, is_for_package));
  for (const std::string& line : staying) tell(line);
  const std::string self = sibling_program("accel-ctk");
  if (!staying.empty()) {
    if (is_for_package) leave_after_removal(self, read_file(self));
    tell(fmt::format("Once that is over, run `sudo {} uninstall` to clear what stays.", self));
  } else if (!exists(sibling_program(kHookProgram))) {
    remove_if_present(self);  // The package is gone, and this copy stayed only for this.
    tell("Removed " + self);
  }
}

void uninstall_vendors_names() {
  const std::string script = script_or_nothing();
  for (const std::string& path : script.empty() ? Strings{} : runtime_paths()) {
    const std::string reason = configure::is_our_runtime(path) ? "" : caller_of(path);
    if (reason.empty()) continue;
    leave_after_removal(path, script);
    tell_of_vendors_name(path, reason);
  }
}

}  // namespace accel::ctk
