#pragma once

#include "model/inventory.hpp"
#include "model/scheduler.hpp"
#include "model/vendor.hpp"

namespace accel {

bool slurm_hands_out(const VendorInfo& vendor, const SlurmJob& job, const Inventory& inventory);

// For a Slurm job that no cgroup constrains: withholds the devices that the job's variables do not name, and
// returns the others. Throws if we cannot tell which those are. Empty if there is nothing to withhold.
std::optional<SlurmShare> withhold_other_jobs_devices(const VendorInfo& vendor, const SlurmJob& job,
                                                      Inventory& inventory);

}  // namespace accel
