#pragma once

#include <string>

#include "model/plan.hpp"

namespace accel::ctk {

// The fields are a promise to scripts: docs/reference/accel-ctk.md lists them.
std::string plan_json(const Plan& plan);

}  // namespace accel::ctk
