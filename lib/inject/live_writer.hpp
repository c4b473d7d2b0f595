#pragma once

#include <vector>

#include "inject/live_container.hpp"
#include "model/plan.hpp"
#include "model/steps.hpp"

namespace accel {

struct LiveOptions {
  bool edits_cgroup = false;
  std::string selinux_label;                  // The spec's linux.mountLabel.
  std::vector<DeviceNumber> allowed_already;  // By the engine, which has read our CDI file.
};

// Gives a created container its plan, steps included, when no wrapper has edited its spec. Whatever is
// already in place is left, so a second run changes nothing.
void apply_to_live_container(const Plan& plan, const LiveOptions& options, LiveContainer& container);

// Gives the container each port that is up, as a passthru macvlan with the port's name, addresses and routes.
// The host keeps its interface, and ours vanish with the namespace, so there is nothing to tear down.
void add_ports(const std::vector<Port>& ports, const LiveProcess& container);

}  // namespace accel
