#pragma once

namespace accel::ctk {

// accel-ctk. Returns the exit status.
int run(int argc, char** argv);

}  // namespace accel::ctk
