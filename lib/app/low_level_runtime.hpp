#pragma once

#include <string>

#include "model/text.hpp"

namespace accel {

// The path of the first of `runtimes` that is installed and is not this program under another name.
std::string find_low_level_runtime(const Strings& runtimes);

}  // namespace accel
