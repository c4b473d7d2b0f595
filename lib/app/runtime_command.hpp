#pragma once

#include "base/text.hpp"

namespace accel {

// accel-container-runtime. It execs runc or crun, and so returns only on failure or after a `delete`.
int runtime_command(const Strings& arguments);

}  // namespace accel
