#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "sys/fd.hpp"

namespace accel {

// Another of our programs, which are installed side by side.
std::string sibling_program(const std::string& name);

std::vector<std::string> own_environment();

// A copy of another process's standard error descriptor. Empty if we lack the permission.
Fd standard_error_of(pid_t pid);

// A caller that ignores SIGCHLD passes that on to us, and the kernel then discards our children's exit
// statuses.
void keep_exit_statuses();

// A `program` without a slash is looked for on PATH.
[[noreturn]] void exec_program(const std::string& program, const std::vector<std::string>& arguments);

// Runs a program with our own descriptors and environment. Returns its exit status as a shell would, or
// nothing if it could not be started. `arguments[0]` is its path.
std::optional<int> run_and_wait(const std::vector<std::string>& arguments);

// What the program printed, or nothing if it failed or ran out of time. It gets no input, and its standard
// error is dropped. `arguments[0]` is its path.
std::optional<std::string> output_of(const std::vector<std::string>& arguments,
                                     const std::vector<std::string>& environment, std::chrono::seconds limit);

}  // namespace accel
