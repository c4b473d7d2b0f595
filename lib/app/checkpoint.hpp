#pragma once

#include <optional>

#include "model/plan.hpp"
#include "oci/runtime_call.hpp"
#include "records/container_record.hpp"

namespace accel {

// Before `checkpoint`: saves the container's record beside CRIU's images, and tells CRIU of our mounts.
void prepare_checkpoint(const RuntimeCall& call);

// Before `restore`: returns that record. Empty for any other start, and for a container that got nothing.
std::optional<ContainerRecord> prepare_restore(const RuntimeCall& call);

// CRIU brings back the old nodes and libraries, whatever the spec says.
void require_same_devices(const ContainerRecord& before, const ContainerRecord& now);

}  // namespace accel
