#pragma once

#include "apply/live_container.hpp"
#include "model/plan.hpp"

namespace accel {

enum class Cgroup { edit, leave };

// The output that gives a created container its plan, steps included, when no wrapper has edited its spec.
// Whatever is already in place is left, so a second run changes nothing. The process ends up confined.
void apply_to_live_container(const Plan& plan, Cgroup cgroup, LiveContainer& container);

}  // namespace accel
