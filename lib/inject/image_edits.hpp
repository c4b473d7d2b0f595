#pragma once

#include "inject/live_container.hpp"
#include "model/steps.hpp"

namespace accel {

// Carries out a hook of another tool's CDI file, inside the container's namespaces. `mount_points` are the
// spec's. The process ends up without its capabilities.
void apply_image_edits(const ImageEdits& edits, const Strings& mount_points, LiveContainer& container);

}  // namespace accel
