#include "inject/namespaces.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/capability.h>

#include <memory>

#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

Fd namespace_if_foreign(pid_t pid, const std::string& kind) {
  const auto ours = status("/proc/self/ns/" + kind);
  if (!ours) return {};  // The kernel was built without this kind.
  Fd theirs = open_file("/proc/" + std::to_string(pid) + "/ns/" + kind, O_RDONLY);
  return is_same_file(*ours, status(theirs)) ? Fd() : std::move(theirs);
}

}  // namespace

Namespaces::Namespaces(pid_t pid)
    : user_(namespace_if_foreign(pid, "user")),
      mount_(namespace_if_foreign(pid, "mnt")),
      network_(namespace_if_foreign(pid, "net")) {}

void Namespaces::enter_user_and_mount() {
  if (const Fd user = std::move(user_)) {
    check(::setns(user.get(), CLONE_NEWUSER), "enter the container's user namespace");
    // EINVAL: the namespace has no root user, and we stay the user who made it.
    if ((::setresgid(0, 0, 0) != 0 || ::setresuid(0, 0, 0) != 0) && errno != EINVAL) {
      check(-1, "become the container's root");
    }
  }
  if (const Fd mount = std::move(mount_)) {
    check(::setns(mount.get(), CLONE_NEWNS), "enter the container's mount namespace");
  }
}

void keep_only_dac_override() {
  const std::unique_ptr<_cap_struct, decltype(&cap_free)> state(cap_get_proc(), cap_free);
  if (!state) check(-1, "read capabilities");
  const cap_value_t kept = CAP_DAC_OVERRIDE;
  cap_flag_value_t is_held = CAP_CLEAR;
  check(cap_get_flag(state.get(), kept, CAP_PERMITTED, &is_held), "read capabilities");
  check(cap_clear(state.get()), "drop capabilities");
  check(cap_set_flag(state.get(), CAP_PERMITTED, 1, &kept, is_held), "drop capabilities");
  check(cap_set_flag(state.get(), CAP_EFFECTIVE, 1, &kept, is_held), "drop capabilities");
  check(cap_set_proc(state.get()), "drop capabilities");
}

}  // namespace accel
