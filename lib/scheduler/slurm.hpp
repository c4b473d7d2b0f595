#pragma once

#include <string>
#include <string_view>

#include "model/environment.hpp"
#include "model/inventory.hpp"

namespace accel {

// For a Slurm job that no cgroup constrains: withholds the devices that the job's variables do not name.
// Says whether it withheld any. Outside a job it does nothing.
bool withhold_other_jobs_devices(const Environment& caller, Inventory& inventory);

// CUDA_VISIBLE_DEVICES and its kin, which in such a job count the whole node, for a container that sees only
// the job's devices.
Environment indices_among_granted(const Environment& caller);

// The files of each GPU that a gres.conf gives `host`, in the order that Slurm numbers them.
std::vector<Strings> parse_gres_files(std::string_view text, const std::string& host);

}  // namespace accel
