#pragma once

#include <string>

#include "model/plan.hpp"
#include "oci/spec.hpp"

// Writes a plan into an OCI spec.
namespace accel {

// An entry for `hooks` or for CDI that runs our hook with one more argument.
Json hook_entry(const std::string& hook_path, const std::string& argument);

// Everything but the hook for the steps, and the size of a /dev/shm that is already mounted.
void apply_to_spec(const Plan& plan, Spec& spec);

// `prefix` is "process/" in a spec, and empty in the process file of an `exec`.
void apply_to_process(const ProcessEdits& edits, const std::string& prefix, Spec& spec);

// Appends one exact rule per device to those at `list`, unless it is there already.
void allow_devices_in(const std::string& list, const std::vector<DeviceNumber>& devices, Spec& spec);

}  // namespace accel
