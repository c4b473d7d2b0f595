#pragma once

#include <string>
#include <vector>

#include "model/inventory.hpp"

namespace accel {

// On cgroup v2 the rules are eBPF programs, all of which must agree. Each one attached to `cgroup` is
// replaced, atomically, by a program that allows `devices` and otherwise runs the old instructions. If the
// old program is pinned at `pinned_path`, from where systemd attaches it again, the new one takes its place
// there.
void widen_device_filters(const std::string& cgroup, const std::vector<DeviceNumber>& devices,
                          const std::string& pinned_path);

}  // namespace accel
