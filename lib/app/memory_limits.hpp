#pragma once

#include <sys/types.h>

#include "host/vendor.hpp"
#include "oci/runtime_call.hpp"

namespace accel {

// Throws if any limit cannot be set, because a limit is never ignored.
void set_memory_limits(const std::vector<MemoryLimit>& limits, pid_t pid);

// For a hook of the vendor's own CDI file, which names the devices by their ids.
void limit_memory_of(const Vendor& vendor, const Strings& ids, const State& state);

}  // namespace accel
