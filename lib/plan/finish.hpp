#pragma once

#include "model/vendor.hpp"

namespace accel {

// The part of planning that knows no vendor. `granted` are the vendors of which the container gets a device.
void finish_plan(const std::vector<const Vendor*>& granted, const Container& container, const Host& host,
                 const Settings& settings, Plan& plan);

}  // namespace accel
