#pragma once

#include <string>

namespace accel {

// As runc decides it.
bool is_cgroup_v2();

// `process` is a pid or "self". An empty `controller` means the unified hierarchy.
std::string cgroup_of(const std::string& process, const std::string& controller);

}  // namespace accel
