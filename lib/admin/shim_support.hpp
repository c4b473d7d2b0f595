#pragma once

#include "admin/survey.hpp"
#include "sys/flags.hpp"

// What the programs under the vendors' names share.
namespace accel::ctk {

// Takes a command's flags, and refuses operands. `ours` is the accel-ctk command that does the same.
Flags take_only_flags(Strings& words, std::string_view known, std::string_view ours);

// Refuses a flag that has any value but one of `usual`.
void require_usual(const Flags& flags, std::string_view name, const Strings& usual, std::string_view remedy);

// The vendor's devices, with all their names. Refuses if there are none.
Survey survey_of(const VendorInfo& vendor);
VendorSettings settings_of(const VendorInfo& vendor);

// What the vendor's command would give a container.
Plan plan_for_flags(const VendorInfo& vendor, const CommandFlags& flags);

// Launchers take one vendor's runtime name as proof of its GPUs. That name, if the host has only others'.
Strings misleading_runtime_names();

}  // namespace accel::ctk
