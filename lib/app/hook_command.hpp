#pragma once

#include <string>

#include "base/text.hpp"

namespace accel {

// accel-container-hook, under any of its names.
int hook_command(const std::string& program, const Strings& arguments);

}  // namespace accel
