#pragma once

#include "model/vendor.hpp"

namespace accel {

// ACCEL_WARNINGS, cut to a length that a program can be started with.
Variable warnings_variable(const Strings& warnings);

// The part of planning that knows no vendor. `granted` are the vendors of which the container gets a device.
void finish_plan(const std::vector<const Vendor*>& granted, const Container& container, const Host& host,
                 const Settings& settings, Plan& plan);

}  // namespace accel
