#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/problem.hpp"

namespace accel {

void report_warnings(std::string_view program, const Problems& warnings);

// Runs a command and returns its exit status. A failure goes to standard error and, if there is a `log_file`,
// into that as runc would write it, which is all that Docker and kubelet show.
int run_reporting_failure(std::string_view program, const std::string& log_file,
                          const std::function<void()>& command);

}  // namespace accel
