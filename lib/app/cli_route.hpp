#pragma once

#include "host/vendor.hpp"

namespace accel {

// The hook under the name of a vendor's command. There is no spec, so the container is known only from the
// command line and from its own files.
void serve_command(const CommandCall& call);

}  // namespace accel
