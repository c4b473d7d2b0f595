#pragma once

#include "model/container.hpp"
#include "oci/spec.hpp"

namespace accel {

// Finds out whose /dev/shm the container has. `container` has its volumes and its pod filled in.
SharedMemory read_shared_memory(const Spec& spec, const Container& container);

}  // namespace accel
