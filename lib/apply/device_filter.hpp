#pragma once

#include <string>
#include <vector>

#include "model/inventory.hpp"

namespace accel {

// On cgroup v2 the rules are eBPF programs, all of which must agree. Each one attached to `cgroup` is
// replaced, atomically, by a program that allows `devices` and otherwise runs the old instructions. Says
// whether there was any.
bool widen_device_filters(const std::string& cgroup, const std::vector<DeviceNumber>& devices);

}  // namespace accel
