#pragma once

#include "model/plan.hpp"

namespace accel {

// What an output can deliver besides nodes and files. A spec can deliver everything.
struct Carriage {
  bool variables = false;
  bool capabilities = false;
};

// The parts of a plan that a job may miss. System calls and the memlock limit only make it faster, so they
// are not worth a warning at every start.
Strings left_behind(const Plan& plan, Carriage carriage);

}  // namespace accel
