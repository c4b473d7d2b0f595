#pragma once

#include "model/text.hpp"

namespace accel::ctk {

// Becomes `command`, with the caller's accelerators in the variables that Singularity and Apptainer read.
void exec(const Strings& command);

}  // namespace accel::ctk
