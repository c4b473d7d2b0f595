#include "configure/local_users.hpp"

#include <pwd.h>

#include "base/problem.hpp"
#include "sys/file.hpp"

namespace accel::configure {

Strings LocalUser::find(const std::string& pattern) const {
  return matches_of(escaped(home, "\\*?[{") + "/" + pattern);
}

std::string LocalUser::read(const std::string& path) const {
  const Fd file(::open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!file || !S_ISREG(status(file).st_mode) || status(file).st_uid != id) return {};
  return read_attribute(fmt::format("/proc/self/fd/{}", file.get()));
}

std::vector<LocalUser> local_users() {
  std::vector<LocalUser> users;
  ::setpwent();
  while (const passwd* entry = ::getpwent()) {
    if (entry->pw_uid != 0) users.push_back({entry->pw_name, entry->pw_uid, entry->pw_dir});
  }
  ::endpwent();
  return users;
}

}  // namespace accel::configure
