#pragma once

#include "model/plan.hpp"

namespace accel {

// For the outputs that cannot set variables: what else they cover besides nodes and files.
struct Carriage {
  bool capabilities = false;
};

// The parts of a plan that a job may miss. System calls only make it faster, so they are not worth a warning
// at every start.
Strings left_behind(const Plan& plan, Carriage carriage);

}  // namespace accel
