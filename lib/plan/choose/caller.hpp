#pragma once

#include "model/facts.hpp"

// For an engine that runs the container under the user's own ids and cgroup. Such a container can open no
// more than the user can, so this is about giving the right devices and not about denying others.
namespace accel {

// Marks the devices that the caller may not open, or that Slurm has not granted.
Grant::CallersDevices withhold_from_caller(const Start& start, const VendorInfo& vendor, Inventory& inventory,
                                           Problems& problems);

// Warns where the user will have expected other devices, and calls the two below.
void plan_callers_view(const Facts& facts, const std::vector<Grant>& grants, Plan& plan);

// slurm_indices.cpp: in a job that no cgroup constrains, variables such as CUDA_VISIBLE_DEVICES count all
// that Slurm hands out on the node. This gives them the values that lead the container to the same devices.
void fit_slurms_indices(const Facts& facts, const std::vector<Grant>& grants, Plan& plan);

// ranks.cpp: for several ranks on one node. Throws if they would share a device that Slurm gave to one.
void plan_for_ranks(const Facts& facts, const std::vector<Grant>& grants, Plan& plan);

}  // namespace accel
