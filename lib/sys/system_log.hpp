#pragma once

#include "base/problem.hpp"

namespace accel {

// Sends one line to /dev/log. Unlike syslog(3) it never waits, so a line is lost if the log is absent or
// stuck.
void write_to_system_log(Severity severity, const std::string& text);

}  // namespace accel
