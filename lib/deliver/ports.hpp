#pragma once

#include <vector>

#include "deliver/live_container.hpp"
#include "model/steps.hpp"

namespace accel {

// Gives the container each port that is up, as a passthru macvlan with the port's name, addresses and routes.
// The host keeps its interface, and ours vanish with the namespace, so there is nothing to tear down.
void add_ports(const std::vector<Port>& ports, const LiveProcess& container);

}  // namespace accel
