#pragma once

#include <string>

#include "base/text.hpp"

// The three jobs of the hook. Each takes its input from standard input.
namespace accel {

// Podman's `precreate`: does to a spec what the wrapper does to a bundle.
void filter_spec();

// After the wrapper or `precreate`: runs only the steps, which a spec cannot express. `given` is empty or
// "=STEPS".
void replay_steps(const std::string& given);

// With no wrapper before it: plans, and does all that a hook can.
void run_alone(const std::string& stage, const Strings& arguments);

}  // namespace accel
