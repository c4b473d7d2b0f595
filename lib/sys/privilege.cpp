#include "sys/privilege.hpp"

#include <sys/capability.h>
#include <sys/resource.h>

#include "base/text.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel {

bool is_in_user_namespace() {
  constexpr ino_t kInitialUserNamespace = 0xeffffffd;  // Fixed by the kernel.
  const auto own = status("/proc/self/ns/user");
  return own && own->st_ino != kInitialUserNamespace;
}

bool is_rootless() { return ::geteuid() != 0 || is_in_user_namespace(); }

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

}  // namespace accel
