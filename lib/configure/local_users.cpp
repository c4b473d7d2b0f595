#include "configure/local_users.hpp"

#include <pwd.h>

#include <map>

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
  std::map<uid_t, LocalUser> by_id;
  const auto add = [&](const passwd* entry) {
    if (entry != nullptr && entry->pw_uid != 0)
      by_id[entry->pw_uid] = {entry->pw_name, entry->pw_uid, entry->pw_dir};
  };
  ::setpwent();
  while (const passwd* entry = ::getpwent()) add(entry);
  ::endpwent();
  // A directory service, such as LDAP, lists no users. It answers for one at a time.
  for (const std::string& path : matches_of("/{run/user,home}/*")) {
    if (const auto directory = status(path)) add(::getpwuid(directory->st_uid));
  }
  std::vector<LocalUser> users;
  for (const auto& entry : by_id) users.push_back(entry.second);
  return users;
}

}  // namespace accel::configure
