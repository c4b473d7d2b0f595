#pragma once

#include "model/facts.hpp"
#include "model/route.hpp"

namespace accel {

// Works around each part of the plan that the route cannot deliver, or warns of it if a job may miss it.
// Throws if the container would be left without its driver.
void fit_to_route(const Container& container, const Route& route, Plan& plan);

}  // namespace accel
