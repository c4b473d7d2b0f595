#pragma once

#include "model/container.hpp"
#include "model/plan.hpp"
#include "model/settings.hpp"

namespace accel {

// For a container that gets a device.
void plan_shared_memory(const Container& container, const Host& host, const Settings& settings, Plan& plan);

}  // namespace accel
