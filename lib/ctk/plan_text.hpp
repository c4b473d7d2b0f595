#pragma once

#include <string>

#include "model/plan.hpp"

namespace accel::ctk {

// A plan for people, by section. Unless `is_full`, entries with one reason share a line.
std::string plan_text(const Plan& plan, bool is_full);

}  // namespace accel::ctk
