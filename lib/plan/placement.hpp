#pragma once

#include "model/container.hpp"
#include "model/plan.hpp"
#include "model/route.hpp"

namespace accel {

// Decides where the driver's files go and how the container's loader will find them.
void plan_placement(const Container& container, const Host& host, const Route& route, Plan& plan);

}  // namespace accel
