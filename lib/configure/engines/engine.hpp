#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "configure/edit/change.hpp"

namespace accel::configure {

struct Proposal;

struct Options {
  std::string engine;        // docker, containerd, crio, podman, apptainer or enroot
  std::string config_file;   // empty for the engine's usual file
  std::string distribution;  // of Kubernetes; empty to find it out
  bool set_as_default = false;
  bool replace = false;  // take over what a vendor's toolkit holds, and import its settings
  bool restart = false;
  bool dry_run = false;
  bool remove = false;
  bool as_json = false;
  bool hook = false;    // Podman's precreate hook, in place of the runtime
  bool builds = false;  // Docker's BuildKit runs its steps through us too

  // For the vendors' commands.
  std::string default_name = "accel";  // the name that `set_as_default` uses
  bool removes_only_that_name = false;
  bool enables_cdi = false;
  bool talks_on_stderr = false;

  // Runtime names that would suggest hardware which this host lacks. Docker gets none that it does not have.
  Strings misleading_names;

  // `run` finds these out.
  bool is_rootless = false;  // the caller's own Docker is meant
  Strings names_in_use;      // for `remove`: the runtime names of the engine's containers, stopped ones too
  bool keeps_handlers = false;  // for `remove`: pods of containerd or CRI-O still use our runtime

  // For the cluster installer.
  std::string program_directory;  // Empty for the one that this program is in.
  std::function<void(const Proposal&)> before_writing;

  bool imports_replace_sections = false;  // as containerd 1 does; not a flag, but found out from the program
};

inline constexpr std::array kRuntimeNames{"accel", "habana", "nvidia", "amd"};
inline constexpr const char* kDefaultName = kRuntimeNames[0];
inline constexpr const char* kRuntimeProgram = "accel-container-runtime";
// Docker serves --gpus only if this was on its PATH when it started.
inline constexpr const char* kGpusFlagHook = "nvidia-container-runtime-hook";
// Without it, Docker 29.3 and later takes the flag for this kind of CDI device.
inline constexpr const char* kGpusFlagsOtherKind = "amd.com/gpu";

// Everything that a run would do. Working it out writes nothing.
struct Proposal {
  std::vector<Change> changes;
  std::string hook_link;  // a symbolic link to our hook, to make or remove
  Strings replaced;       // the vendors' programs whose names we take
  Strings notes;
  Strings kept_names;             // those that stay after a removal, as containers use them
  std::string own_restart;        // our command for it, where a plain reload would not be enough
  Strings obsolete;               // backups of ours that the engine would import, to delete
  Strings restart;                // systemctl's verb and unit; none for an engine without a daemon
  bool reloads_units = false;     // systemd must read its files again before that
  std::string restart_warning;    // what that command does to running containers, if anything
  std::string low_level_runtime;  // the runc or crun that the engine names for ordinary containers, if any
  // The names that stay somebody else's, with their programs.
  std::map<std::string, std::string> other_runtimes;
  // For containerd and CRI-O: where it answers, if it is the host's own, and our programs by handler.
  std::string cri_socket;
  std::map<std::string, std::string> handlers;
  bool is_default = false;  // we serve the containers that name no runtime
};

// `options.config_file` is absolute or empty, and `program` is our runtime's path (the hook's, for Apptainer
// and enroot).
Proposal for_docker(const Options& options, const std::string& program);
Proposal for_containerd(const Options& options, const std::string& program);
Proposal for_crio(const Options& options, const std::string& program);
Proposal for_podman(const Options& options, const std::string& program);
Proposal for_apptainer(const Options& options, const std::string& program);
Proposal for_enroot(const Options& options, const std::string& program);

// The runtimes, by name or path, that containers have or may have.
Strings podman_names_in_use();

void add_docker_builds(const Options& options, const std::string& program, Proposal& proposal);

// What an engine must run for a runtime name: `program`, or the link beside it that tells it a vendor's name.
std::string program_for_name(const std::string& name, const std::string& program);
bool is_our_runtime(const std::string& program);
// The same, or a link to it under a vendor's name, as the compat package has.
bool leads_to_our_runtime(const std::string& program);
bool is_on_host(const std::string& program);
// What a command on PATH printed, or nothing if it failed or ran out of time.
std::optional<std::string> run_from_path(Strings words, std::chrono::seconds limit = std::chrono::minutes(1));
// The third word of `PROGRAM --version`, where engines have the number. Empty if there is none.
std::string version_of(const std::string& program);
// Whether it is one of our vendors' own wrappers around runc, which gives a container what its variables ask
// for.
bool is_vendors_runtime(const std::string& program);
// Refuses, unless the name is ours already or the options say to replace its holder.
void claim(const std::string& name, const std::string& holder, const std::string& where,
           const Options& options, Proposal& proposal);
// Whether a name or path stands for one of the runtimes that we can hand over to.
bool is_runc_or_crun(const std::string& program);

// What `accel-ctk configure` would do on this host with these options.
Proposal propose(const Options& options);

}  // namespace accel::configure
