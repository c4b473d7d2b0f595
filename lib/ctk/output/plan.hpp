#pragma once

#include <string>

#include "model/plan.hpp"

namespace accel::ctk {

// A plan for people, by section. Unless `is_full`, entries with one reason share a line.
std::string plan_text(const Plan& plan, bool is_full);

// The fields are a promise to scripts: docs/reference/accel-ctk.md lists them.
std::string plan_json(const Plan& plan);

}  // namespace accel::ctk
