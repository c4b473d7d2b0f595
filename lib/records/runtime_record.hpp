#pragma once

#include <optional>
#include <string>

#include "oci/runtime_call.hpp"

// One small file per container, under /run, names the low-level runtime that created it. Nothing here throws,
// because no fault of ours may stop `kill` or `delete`.
namespace accel {

// The runtime that created the call's container. Empty if we have no record of it, or the container is gone.
std::optional<std::string> recorded_runtime(const RuntimeCall& call);

// "runc" or "crun", if that has state for the call's container. For containers that we did not create.
std::optional<std::string> runtime_with_state(const RuntimeCall& call);

void record_runtime(const RuntimeCall& call, const std::string& program);

// For an id that is used again.
void remove_record(const RuntimeCall& call);
// Deletes the records of all containers that are gone, so a missed `delete` leaks nothing.
void remove_stale_records();

}  // namespace accel
