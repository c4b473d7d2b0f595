#pragma once

#include "base/text.hpp"

namespace accel::ctk {

// Becomes the command `words`, with the caller's accelerators in the variables that Singularity and Apptainer
// read.
void exec(const Strings& words);

}  // namespace accel::ctk
