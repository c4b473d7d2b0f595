#pragma once

#include <string_view>

#include "model/environment.hpp"
#include "model/plan.hpp"

namespace accel {

inline constexpr std::string_view kApptainerLibraries = "/.singularity.d/libs";

// The output that says a plan in the variables of Apptainer and Singularity. The caller's own are kept.
// `evaluates` is whether the engine will treat the container's variables as shell text, as it does by
// default.
Environment apptainer_variables(const Plan& plan, const Environment& caller, bool evaluates);

}  // namespace accel
