#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "sys/fd.hpp"

namespace accel {

// True for a user, and for root inside a user namespace.
bool is_rootless();

// The highest RLIMIT_MEMLOCK that this process, and so the low-level runtime that it execs, may set.
std::uint64_t memlock_ceiling();

// Whether it is in our bounding set, without which the low-level runtime cannot give it to a container.
bool can_pass_on(const std::string& capability);

// "CAP_SYS_NICE" from that or from "sys_nice". Empty if there is no such capability.
std::string canonical_capability(const std::string& name);

// Namespaces are held from the start, so that a process id that is reused cannot redirect us.
class Namespaces {
 public:
  Namespaces() = default;  // Our own.
  explicit Namespaces(pid_t pid);
  [[nodiscard]] bool has_own_users() const { return static_cast<bool>(user_); }
  // Empty when the process shares ours.
  [[nodiscard]] const Fd& network() const { return network_; }
  // Also switches to the namespace's root user, who then owns what we create.
  void enter_user_and_mount();

 private:
  Fd user_;
  Fd mount_;
  Fd network_;
};

// Drops every other capability for good. CAP_DAC_OVERRIDE stays because images have directories, such as
// RHEL's /usr/bin, that even their root user cannot otherwise write.
void keep_only_dac_override();

}  // namespace accel
