#pragma once

#include "base/environment.hpp"

namespace accel {

// The variables of the user who started the engine that has called us. Empty when we run as the host's root
// user, because a user's variables must not steer root.
Environment job_environment();

}  // namespace accel
