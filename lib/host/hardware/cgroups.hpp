#pragma once

#include <cstdint>
#include <optional>

#include "model/topology.hpp"

namespace accel {

// The path of the cgroup above the one that a spec's `cgroupsPath` names.
std::string parent_cgroup(const std::string& cgroup);

// The CPUs that a container in that cgroup can be given. Empty if it cannot have a CPU set.
CpuSet available_cpus(const std::string& cgroups_path);

// Of the cgroups above that one. Empty if none has a limit.
std::optional<std::uint64_t> lowest_memory_limit(const std::string& cgroups_path);

// Where that cgroup will be. Empty if the low-level runtime chooses the place.
std::string cgroup_directory(const std::string& cgroups_path);

}  // namespace accel
