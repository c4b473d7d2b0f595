#pragma once

#include "model/container.hpp"
#include "model/plan.hpp"
#include "model/settings.hpp"

namespace accel {

// How many of the host's devices the container gets.
struct DeviceShare {
  std::size_t granted = 0;
  std::size_t total = 0;
};

// For a container that gets a device.
void plan_shared_memory(const Container& container, const Host& host, const Settings& settings,
                        DeviceShare share, Plan& plan);

}  // namespace accel
