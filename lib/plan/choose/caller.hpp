#pragma once

#include "model/facts.hpp"

// For an engine that runs the container under the user's own ids and cgroup. Such a container can open no
// more than the user can, so this is about giving the right devices and not about denying others.
namespace accel {

// Marks the devices that the caller may not open, or that Slurm has not granted.
Grant::CallersDevices withhold_from_caller(const VendorInfo& vendor, const SlurmJob& job,
                                           Inventory& inventory, Problems& problems);

// Fits Slurm's indices to what the container sees, and warns where the user will have expected other devices.
void plan_callers_view(const Facts& facts, const std::vector<Grant>& grants, Plan& plan);

}  // namespace accel
