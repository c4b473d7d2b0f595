#pragma once

#include "model/environment.hpp"

namespace accel {

// The variables of the user who started the engine that has called us. Empty when we run as the host's root,
// who takes nothing from a user's variables.
Environment job_environment();

}  // namespace accel
