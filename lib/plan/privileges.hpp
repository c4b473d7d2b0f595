#pragma once

#include "model/facts.hpp"

namespace accel {

// Capabilities, system calls and the memlock limit, for a container that gets devices of `vendors`.
void plan_privileges(const std::vector<const VendorFacts*>& vendors, const Facts& facts, Plan& plan);

}  // namespace accel
