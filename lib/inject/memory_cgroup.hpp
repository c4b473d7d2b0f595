#pragma once

#include <sys/types.h>

#include <string>

#include "model/steps.hpp"

// Limits on device memory, in a container's cgroup.
namespace accel {

// The kernel shows the regions only once the controller has been enabled somewhere.
void expose_memory_regions();

// The directory of the container's own cgroup, with the dmem controller enabled down to it if the kernel has
// one. crun and systemd enable only the controllers that they know.
std::string prepare_memory_cgroup(pid_t pid);

// Throws unless the kernel reports the limit back.
void write_dmem_limit(const MemoryLimit& limit, const std::string& cgroup);

}  // namespace accel
