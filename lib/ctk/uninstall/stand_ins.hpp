#pragma once

#include "base/text.hpp"

// An engine calls a container's runtime by its path for as long as the container runs. So where such a path
// is still called after our removal, a script stays there that only hands over to runc or crun.
namespace accel::ctk {

// The paths beside this program that are our runtime under any name, or stand-ins for it.
Strings runtime_paths();
bool is_stand_in(const std::string& path);

// What still calls the program by name, as in "/etc/docker/daemon.json names it". Empty if nothing does.
std::string caller_of(const std::string& path);

// Whether root has containers that may call our runtime, and that `caller_of` cannot see.
bool has_other_containers();

std::string stand_in_script();

// The package's last script moves this to `path`, once the package's own file is gone.
void leave_after_removal(const std::string& path, const std::string& program);

}  // namespace accel::ctk
