#pragma once

namespace accel {

// The hook as enroot runs it: as the caller, in the container's namespaces, with the container described by
// ENROOT_ variables.
void serve_enroot();

}  // namespace accel
