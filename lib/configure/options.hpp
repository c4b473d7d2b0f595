#pragma once

#include <string>

namespace accel::configure {

struct Options {
  std::string engine;       // docker, containerd, crio, podman or apptainer
  std::string config_file;  // empty for the engine's usual file
  bool set_as_default = false;
  bool replace = false;  // take over what a vendor's toolkit holds, and import its settings
  bool restart = false;
  bool dry_run = false;
  bool remove = false;
  bool as_json = false;
  bool hook = false;                      // Podman's precreate hook, in place of the runtime
  bool imports_replace_sections = false;  // as containerd 1 does; not a flag, but found out from the program
};

}  // namespace accel::configure
