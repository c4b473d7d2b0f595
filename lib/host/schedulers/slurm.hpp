#pragma once

#include "base/environment.hpp"
#include "model/container.hpp"
#include "model/scheduler.hpp"
#include "model/vendor.hpp"

namespace accel {

// The job that this process is in. `caller` has the variables of the user who starts the container.
SlurmJob read_slurm_job(const Environment& caller, const VendorInfos& vendors);

// The same for a rootless runtime or hook. Its engine may pass the job's variables to us, or to the
// container.
SlurmJob read_engines_slurm_job(const Environment& container, const VendorInfos& vendors);

// What srun or mpirun says of the processes that it has started along with the caller.
Ranks read_ranks(const Environment& caller);

// Pyxis and Apptainer's --sharens run a hook once on each node, in whichever rank comes first.
Container::Inherited inherited_from_hook(const Environment& caller);

// The variables of the user who started the Apptainer or enroot that has called us. As the host's root user
// we take them only inside a Slurm job, where they can only narrow the devices, and never let them name a
// file.
Environment job_environment();

}  // namespace accel
