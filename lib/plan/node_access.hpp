#pragma once

#include "model/container.hpp"
#include "model/plan.hpp"
#include "model/route.hpp"

namespace accel {

// Drops repeated nodes. Where the host's nodes will be bound, makes sure that the user can open them, or
// is told why not.
void plan_node_access(const Container& container, const Host& host, const Route& route, Plan& plan);

}  // namespace accel
