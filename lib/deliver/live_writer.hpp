#pragma once

#include "deliver/live_container.hpp"
#include "model/plan.hpp"

namespace accel {

struct LiveOptions {
  bool edits_cgroup = false;
  std::string selinux_label;  // The spec's linux.mountLabel.
};

// Gives a created container its plan, steps included, when no wrapper has edited its spec. Whatever is
// already in place is left, so a second run changes nothing.
void apply_to_live_container(const Plan& plan, const LiveOptions& options, LiveContainer& container);

}  // namespace accel
