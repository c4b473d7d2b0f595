#pragma once

#include "model/facts.hpp"

namespace accel {

// Whether the CPUs near the devices must be read.
bool may_want_local_cpus(const Container& container, const Settings& settings);

// Limits the container to the CPUs of its devices' NUMA nodes, so that its memory lands there too. Memory
// itself is not limited, because a full node would then kill the job. `plan` has its devices.
void plan_local_cpus(const Facts& facts, Plan& plan);

}  // namespace accel
