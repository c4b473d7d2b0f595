#include "sys/privilege.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/capability.h>
#include <sys/resource.h>

#include <memory>

#include "base/text.hpp"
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

bool is_rootless() {
  constexpr ino_t kInitialUserNamespace = 0xeffffffd;  // Fixed by the kernel.
  const auto own = status("/proc/self/ns/user");
  return ::geteuid() != 0 || (own && own->st_ino != kInitialUserNamespace);
}

std::uint64_t memlock_ceiling() {
  // Trying is the only test that takes capabilities, user namespaces and security modules into account.
  rlimit current{};
  check(::getrlimit(RLIMIT_MEMLOCK, &current), "read RLIMIT_MEMLOCK");
  const rlimit unlimited{RLIM_INFINITY, RLIM_INFINITY};
  if (::setrlimit(RLIMIT_MEMLOCK, &unlimited) != 0) return current.rlim_max;
  check(::setrlimit(RLIMIT_MEMLOCK, &current), "restore RLIMIT_MEMLOCK");
  return RLIM_INFINITY;
}

bool can_pass_on(const std::string& capability) {
  cap_value_t value = 0;
  return cap_from_name(capability.c_str(), &value) == 0 && cap_get_bound(value) == 1;
}

std::string canonical_capability(const std::string& name) {
  std::string full = upper(name);
  if (!full.starts_with("CAP_")) full.insert(0, "CAP_");
  // libcap stops reading at the first character that no name has.
  const bool is_one_word = full.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string::npos;
  cap_value_t value = 0;
  return is_one_word && cap_from_name(full.c_str(), &value) == 0 ? full : "";
}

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
