#pragma once

#include "apply/live_container.hpp"
#include "model/steps.hpp"

namespace accel {

// Whether the private directory is mounted and sealed. Only a mount can make it look so, not an image.
bool steps_are_done(const Steps& steps, const LiveContainer& container);

// The steps that change the container's files. The private directory must be mounted, with the driver's files
// in it. The process ends up confined to the container's root.
void run_root_steps(const Steps& steps, LiveContainer& container);

}  // namespace accel
