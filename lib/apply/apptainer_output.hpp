#pragma once

#include <string_view>

#include "model/environment.hpp"
#include "model/plan.hpp"

// The output that says a plan in the variables of Apptainer and Singularity.
namespace accel {

inline constexpr std::string_view kApptainerLibraries = "/.singularity.d/libs";

// How the engine is going to run the container.
struct ApptainerRun {
  bool has_own_dev = false;
  bool writes_image = false;       // Then it adds no layer in which to make mount points.
  bool evaluates = true;           // It treats the values of the container's variables as shell text.
  bool renames_libraries = false;  // Singularity fails on a bind into its library directory.
  Strings users_paths;             // Where the user's own binds and libraries go.
  Strings users_variables;         // The names given with --env.
};

// The variables to set. They extend the caller's own, and leave out what would collide with the user's.
Environment apptainer_variables(const Plan& plan, const Environment& caller, const ApptainerRun& run);

// A warning for each part of the plan that those variables cannot carry.
Strings lost_in_apptainer(const Plan& plan, const ApptainerRun& run);

// For a hook, which cannot set the engine's variables: a script that the engine reads when the container
// starts.
GeneratedFile apptainer_environment_script(const Plan& plan);

}  // namespace accel
