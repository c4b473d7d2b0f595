#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sys/fd.hpp"

namespace accel {

// Another of our programs, which are installed side by side.
std::string sibling_program(const std::string& name);

// The system's directories for programs, NixOS's too. Nothing in the environment changes them.
inline constexpr std::string_view kSystemPath = "/usr/sbin:/usr/bin:/sbin:/bin:/run/current-system/sw/bin";
// PATH, and then the usual directories. A user's PATH may lack those of daemons, and Podman calls us without
// one.
std::string own_path();
// The first executable of that name in the absolute directories of `path`, other than this program itself. A
// name that starts with a slash is its own path. Empty if there is none.
std::string find_program(const std::string& name, std::string_view path);

std::vector<std::string> own_environment();

// A copy of another process's standard error descriptor. Empty if we lack the permission.
Fd standard_error_of(pid_t pid);

// A caller that ignores SIGCHLD passes that on to us, and the kernel then discards our children's exit
// statuses.
void keep_exit_statuses();

// The exit status that a shell would report for what `wait` returned.
int exit_status_of(int outcome);

// A `program` without a slash is looked for on PATH.
[[noreturn]] void exec_program(const std::string& program, const std::vector<std::string>& arguments);

// Runs a program with our own descriptors and environment. Returns its exit status as a shell would, or
// nothing if it could not be started. `arguments[0]` is its path.
std::optional<int> run_and_wait(const std::vector<std::string>& arguments);

// What the program printed, or nothing if it failed or ran out of time. It gets no input, and its standard
// error is dropped. `arguments[0]` is its path.
std::optional<std::string> output_of(const std::vector<std::string>& arguments,
                                     const std::vector<std::string>& environment, std::chrono::seconds limit);

// The CPUs that this process may run on. A program that it starts inherits them.
std::set<unsigned> own_cpus();
void set_own_cpus(const std::set<unsigned>& cpus);

}  // namespace accel
