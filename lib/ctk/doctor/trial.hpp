#pragma once

#include <string_view>

#include "base/text.hpp"
#include "model/plan.hpp"
#include "oci/json.hpp"

namespace accel::ctk {

// The spec of the container in which the probe runs.
Json trial_spec(const Strings& variables);

// Runs the probe (hook/probe.cpp) through our runtime, and returns its answer to each of `steps`. The
// container has the files of `image`, or without one only the host's libraries that the plan's driver needs.
// It leaves nothing behind. Throws if it does not start.
Strings run_probe(const Strings& steps, const Strings& variables, const Plan& plan, const std::string& image);

// The bytes of the program that is built from hook/probe.cpp. accel-ctk carries it, so no package has to.
std::string_view probe_program();

}  // namespace accel::ctk
