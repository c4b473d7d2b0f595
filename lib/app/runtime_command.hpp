#pragma once

#include "model/text.hpp"

namespace accel {

// accel-container-runtime. Becomes runc or crun, and so returns only on failure.
int runtime_command(Strings arguments);

}  // namespace accel
