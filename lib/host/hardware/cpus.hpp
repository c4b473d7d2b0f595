#pragma once

#include "model/topology.hpp"

namespace accel {

// The path of the cgroup above the one that a spec's `cgroupsPath` names.
std::string parent_cgroup(const std::string& cgroup);

// The CPUs that a container in that cgroup can be given. Empty if it cannot have a CPU set.
CpuSet available_cpus(const std::string& cgroups_path);

}  // namespace accel
