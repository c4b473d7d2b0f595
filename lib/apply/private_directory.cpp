#include "apply/private_directory.hpp"

#include <fcntl.h>

#include "model/text.hpp"
#include "sys/error.hpp"
#include "sys/mount.hpp"

namespace accel {

int PrivateDirectory::parent_of(const std::string& path) {
  Fd& directory = subdirectories_[parent_path(path)];
  if (!directory) directory = root_.make_directories(parent_path(path));
  return directory.get();
}

void PrivateDirectory::attach(const std::string& path, const Fd& mount) {
  const int parent = parent_of(path);
  const std::string name = file_name(path);
  check(S_ISDIR(status(mount).st_mode) ? ::mkdirat(parent, name.c_str(), 0755)
                                       : ::mknodat(parent, name.c_str(), S_IFREG | 0644, 0),
        "make a mount point for", path);
  attach_mount_in(mount, parent, name);
}

void PrivateDirectory::link(const std::string& path, const std::string& target) {
  const int parent = parent_of(path);
  const std::string name = file_name(path);
  check(::symlinkat(target.c_str(), parent, name.c_str()), "create the link", path);
}

}  // namespace accel
