#pragma once

#include "apply/live_container.hpp"
#include "model/steps.hpp"

namespace accel {

// Whether the private directory is mounted and sealed. Only a mount can make it look so, not an image.
bool steps_are_done(const Steps& steps, const LiveContainer& container);

[[noreturn]] void refuse_link_at(const std::string& private_directory);

// Bind mounts of the stacks' files, taken while the host's are in reach. By path in the private directory.
using HeldFiles = std::vector<std::pair<std::string, Fd>>;
HeldFiles hold_driver_files(const Steps& steps);

// The steps that change the container's files. The private directory must be mounted. The process ends up
// confined to the container's root.
void run_root_steps(const Steps& steps, const HeldFiles& files, LiveContainer& container);
// The same where nothing else has to be done in between.
void run_root_steps(const Steps& steps, LiveContainer& container);

}  // namespace accel
