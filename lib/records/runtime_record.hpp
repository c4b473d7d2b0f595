#pragma once

#include "oci/runtime_call.hpp"
#include "records/container_record.hpp"
#include "sys/fd.hpp"

// Which record, and which low-level runtime, belong to a container. Nothing here throws.
namespace accel {

// Empty if we have no record of the call's container, or the container is gone.
std::optional<ContainerRecord> find_record(const RuntimeCall& call);

// The runtime that created the call's container. Empty if we have no record of it, or the container is gone.
std::optional<std::string> recorded_runtime(const RuntimeCall& call);

// "runc" or "crun", if that has state for the call's container. For containers that we did not create.
std::optional<std::string> runtime_with_state(const RuntimeCall& call);

// After a `delete`, which may have failed.
void settle_record(const RuntimeCall& call);

// For a container that `runtime` is about to create.
ContainerRecord new_record(const RuntimeCall& call, const std::string& runtime);
// For one that a hook is called for. `id` may be empty.
ContainerRecord new_record(const std::string& id, pid_t first_process);

// Each line that is appended is a warning. Empty if there is no such record.
Fd open_record_for_warnings(const std::string& file);

}  // namespace accel
