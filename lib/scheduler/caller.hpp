#pragma once

#include "model/vendor.hpp"

namespace accel {

// For engines that run as the user, inside the user's cgroup: leaves only the devices that the caller may
// open. Says whether the cgroup denied any, as Slurm's does with ConstrainDevices.
bool hide_denied_devices(const Vendor& vendor, Inventory& inventory, Strings& warnings);

}  // namespace accel
