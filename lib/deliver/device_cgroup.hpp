#pragma once

#include <sys/types.h>

#include <vector>

#include "model/inventory.hpp"

namespace accel {

// Adds one exact rule per character device to the cgroup of `pid`, keeping the engine's rules. Returns
// warnings.
[[nodiscard]] Problems allow_devices(pid_t pid, const std::vector<DeviceNumber>& devices);

}  // namespace accel
