#pragma once

#include "deliver/apptainer_writer.hpp"
#include "model/container.hpp"

namespace accel::ctk {

// What a command line for Apptainer or Singularity, and the variables and the file that go with it, ask for.
struct ApptainerCommand {
  Strings words;  // Without --nv, --nvccli, --rocm and --intel-hpu, whose files would collide with ours.
  ApptainerRun run;
  Container container;
  Strings vendors_named_by_flag;
  Environment flags_requests;  // The variables by which those flags would have chosen devices.
};

// "INTEL_HPU" for "intel-hpu". The engine reads that after APPTAINER_ or SINGULARITY_.
std::string variable_for_flag(std::string_view flag);

// A command that does not name the engine, such as a script, is judged by the variables alone.
ApptainerCommand read_apptainer_command(const Strings& words, const Environment& caller);

}  // namespace accel::ctk
