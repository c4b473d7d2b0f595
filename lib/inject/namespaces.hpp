#pragma once

#include <sys/types.h>

#include "sys/fd.hpp"

namespace accel {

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
