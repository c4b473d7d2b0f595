#pragma once

#include "model/facts.hpp"

namespace accel {

// A limit on locked memory that is far above any distribution's default, so somebody has chosen it.
inline constexpr std::uint64_t kAmpleMemlock = std::uint64_t{1} << 30U;

// Whether the host's adapters must be read.
bool may_want_adapters(const Container& container, const Settings& settings);

// Adds the adapters that ACCEL_RDMA or the settings name. `plan` has its devices.
void plan_adapters(const Facts& facts, Plan& plan);

// Call this once the plan has its limits.
void warn_of_little_memlock(const Facts& facts, Plan& plan);

}  // namespace accel
