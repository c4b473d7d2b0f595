#pragma once

#include <string>

namespace accel::configure {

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
  bool hook = false;  // Podman's precreate hook, in place of the runtime

  // For the vendors' commands.
  std::string default_name = "accel";  // the name that `set_as_default` uses
  bool removes_only_that_name = false;
  bool enables_cdi = false;
  bool talks_on_stderr = false;

  bool imports_replace_sections = false;  // as containerd 1 does; not a flag, but found out from the program
};

}  // namespace accel::configure
