#pragma once

#include <string>

namespace accel {

// Empty if the host has none.
std::string find_modprobe();

// Runs the host's modprobe by absolute path and with an empty environment. `name` is a constant of a vendor's
// code, so nothing of a container's reaches it. Whether it worked shows in /proc afterwards.
void load_module(const std::string& name);

}  // namespace accel
