#pragma once

#include <string_view>

#include "base/environment.hpp"
#include "model/plan.hpp"

// Writes a plan as the variables that Apptainer and Singularity read.
namespace accel {

inline constexpr std::string_view kApptainerLibraries = "/.singularity.d/libs";

// How the engine is going to run the container.
struct ApptainerRun {
  bool has_own_dev = false;
  bool writes_image = false;        // Then it adds no layer in which to make mount points.
  bool evaluates = true;            // It treats the values of the container's variables as shell text.
  bool renames_libraries = false;   // Singularity fails on a bind into its library directory.
  bool needs_hosts_shm = false;     // Ranks would each get a /dev/shm of their own.
  bool parts_ranks_memory = false;  // Each rank is in a user or PID namespace of its own.
  Strings users_paths;              // Where the user's own binds and libraries go.
  Strings users_variables;          // The names given with --env.
};

// The variables to set. They extend the caller's own, and leave out what would collide with the user's.
Environment apptainer_variables(const Plan& plan, const Environment& caller, const ApptainerRun& run);

// A warning for each part of the plan that those variables cannot carry.
Problems lost_in_apptainer(const Plan& plan, const ApptainerRun& run);

}  // namespace accel
