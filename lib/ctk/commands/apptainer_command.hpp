#pragma once

#include "deliver/apptainer_writer.hpp"

namespace accel::ctk {

// What a command line for Apptainer or Singularity, and the variables and the file that go with it, ask for.
struct ApptainerCommand {
  Strings words;  // Without --nv, --nvccli and --rocm, whose files would collide with ours.
  ApptainerRun run;
  Strings vendors_named_by_flag;
};

// A command that does not name the engine, such as a script, is judged by the variables alone.
ApptainerCommand read_apptainer_command(const Strings& words, const Environment& caller);

}  // namespace accel::ctk
