#pragma once

#include <array>
#include <string_view>

#include "base/text.hpp"

namespace accel {

inline constexpr std::array<std::string_view, 4> kNumaSyscalls{"get_mempolicy", "mbind", "set_mempolicy",
                                                               "set_mempolicy_home_node"};

// With these, MPI copies a message between two ranks in one step. They give nothing that ptrace does not.
inline constexpr std::array<std::string_view, 2> kSingleCopySyscalls{"process_vm_readv", "process_vm_writev"};

// Every engine's default filter allows these, few jobs need them, and people who tighten a filter take them
// out first. A filter that lacks one is the user's own.
inline constexpr std::array<std::string_view, 12> kUsualSyscalls{
    "execveat", "fchmodat", "fchownat", "io_setup", "linkat",    "memfd_create",
    "mknodat",  "mq_open",  "setuid",   "setxattr", "symlinkat", "vfork"};

// What a container's seccomp filter says of those calls and of ptrace.
struct SyscallFilter {
  Strings allowed;  // With any arguments.
  Strings named;    // By any rule.

  static bool is_of_interest(std::string_view call) {
    return call == "ptrace" || contains(kNumaSyscalls, call) || contains(kSingleCopySyscalls, call) ||
           contains(kUsualSyscalls, call);
  }
};

}  // namespace accel
