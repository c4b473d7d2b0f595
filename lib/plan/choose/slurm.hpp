#pragma once

#include "model/inventory.hpp"
#include "model/plan.hpp"
#include "model/scheduler.hpp"
#include "model/vendor.hpp"

namespace accel {

bool slurm_hands_out(const VendorInfo& vendor, const SlurmJob& job, const Inventory& inventory);

// For a Slurm job that no cgroup constrains: withholds the devices that the job's variables do not name.
// Returns whether it withheld any. Outside a job it does nothing.
bool withhold_other_jobs_devices(const VendorInfo& vendor, const SlurmJob& job, Inventory& inventory);

// In such a job, variables such as CUDA_VISIBLE_DEVICES count the whole node. Returns their values for a
// container that sees only the job's devices.
std::vector<Variable> indices_among_granted(const SlurmJob& job, const VendorInfo& vendor);

}  // namespace accel
