#pragma once

#include "model/inventory.hpp"
#include "model/scheduler.hpp"
#include "model/vendor.hpp"

namespace accel {

// For a Slurm job that no cgroup constrains: withholds the devices that the job's variables do not name.
// Returns whether it withheld any. Outside a job it does nothing.
bool withhold_other_jobs_devices(const VendorInfo& vendor, const SlurmJob& job, Inventory& inventory);

// In such a job, variables such as CUDA_VISIBLE_DEVICES count the whole node. Returns their values for a
// container that sees only the job's devices.
Environment indices_among_granted(const Environment& caller, const VendorInfo& vendor);

}  // namespace accel
