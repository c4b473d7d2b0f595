#pragma once

#include "model/facts.hpp"
#include "model/route.hpp"

namespace accel {

// Warns of each part of the plan that the route cannot deliver and that a job may miss. Throws if the
// container would be left without its driver.
void report_undelivered(const Container& container, const Route& route, Plan& plan);

}  // namespace accel
