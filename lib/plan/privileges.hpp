#pragma once

#include "model/vendor.hpp"

namespace accel {

// Capabilities, system calls and the memlock limit, for a container that gets devices of `vendors`.
void plan_privileges(const std::vector<const Vendor*>& vendors, const Container& container, const Host& host,
                     const Settings& settings, Plan& plan);

}  // namespace accel
