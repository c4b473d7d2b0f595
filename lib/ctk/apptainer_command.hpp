#pragma once

#include "apply/apptainer_output.hpp"

namespace accel::ctk {

// What a command line for Apptainer or Singularity, and the variables and the file that go with it, ask for.
struct ApptainerCommand {
  Strings words;  // Without --nv, --nvccli and --rocm, whose files would collide with ours.
  ApptainerRun run;
  bool asked_for_rocm = false;
};

// A command that does not name the engine, such as a script, is judged by the variables alone.
ApptainerCommand read_apptainer_command(const Strings& words, const Environment& caller);

}  // namespace accel::ctk
