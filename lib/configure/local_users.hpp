#pragma once

#include <sys/types.h>

#include "base/text.hpp"

// Users of rootless engines keep their own files, which root must take into account and never changes.
namespace accel::configure {

struct LocalUser {
  std::string name;
  uid_t id = 0;
  std::string home;

  // The paths that match a shell pattern below the home directory.
  [[nodiscard]] Strings find(const std::string& pattern) const;
  // Empty unless it is a regular file of the user's, so that a link or a FIFO can neither leak nor stall.
  [[nodiscard]] std::string read(const std::string& path) const;
};

// Those that the system lists, are logged in or have a folder in /home, without root.
std::vector<LocalUser> local_users();

}  // namespace accel::configure
