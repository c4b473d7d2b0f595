#include "deliver/tree_writer.hpp"

#include <fcntl.h>

#include "base/text.hpp"
#include "sys/error.hpp"
#include "sys/mount.hpp"
#include "sys/replace.hpp"

namespace accel {

const Fd& TreeWriter::parent_of(const std::string& path) {
  const std::string parent = parent_path(path);
  Fd& directory = directories_[parent];
  if (!directory) directory = root_.make_directories(parent);
  return directory;
}

void TreeWriter::link(const std::string& path, const std::string& target) try {
  replace_symlink_in(parent_of(path), file_name(path), target);
} catch (const SystemError& error) {
  throw SystemError("link the container's " + path, error.code);
}

void TreeWriter::attach(const std::string& path, const Fd& mount) {
  const int parent = parent_of(path).get();
  const std::string name = file_name(path);
  check(S_ISDIR(status(mount).st_mode) ? ::mkdirat(parent, name.c_str(), 0755)
                                       : ::mknodat(parent, name.c_str(), S_IFREG | 0644, 0),
        "make a mount point for", path);
  attach_mount_in(mount, parent, name);
}

}  // namespace accel
