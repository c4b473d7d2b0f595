#pragma once

#include <cstdint>
#include <string>

namespace accel {

bool is_in_user_namespace();
// True for a user, and for root inside a user namespace.
bool is_rootless();

// The highest RLIMIT_MEMLOCK that this process, and so the low-level runtime that it execs, may set.
std::uint64_t memlock_ceiling();

// Whether it is in our bounding set, without which the low-level runtime cannot give it to a container.
bool can_pass_on(const std::string& capability);

// "CAP_SYS_NICE" from that or from "sys_nice". Empty if there is no such capability.
std::string canonical_capability(const std::string& name);

}  // namespace accel
