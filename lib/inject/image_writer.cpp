#include "inject/image_writer.hpp"

#include <fcntl.h>

#include "base/text.hpp"
#include "inject/loader_files.hpp"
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

void link_in_own_tmpfs(const Symlink& link, const LiveContainer& container) try {
  if (!link.path.starts_with("/run/") && !link.path.starts_with("/var/run/")) return;
  if (const auto place = container.find_in_own_tmpfs(link.path))
    TreeWriter(place->tree).link(place->path, link.target);
} catch (const SystemError& error) {
  container.warn(error.as_warning());
}

void link_if_possible(const std::vector<Symlink>& links, const Tree& root, const LiveContainer& container) {
  TreeWriter writer(root);
  for (const Symlink& link : links) {
    try {
      writer.link(link.path, link.target);
    } catch (const SystemError& error) {
      const bool is_on_volume = error.code == EXDEV || error.code == EBUSY;
      if (!is_on_volume) container.warn(error.as_warning());
      if (error.code == EXDEV) link_in_own_tmpfs(link, container);
    }
  }
}

void link_devices(std::vector<Symlink> links, const LiveContainer& container) {
  const auto& dev = container.own_dev();
  for (Symlink& link : links) link.path = below_dev(link.path);
  if (dev) link_if_possible(links, *dev, container);
}

void write_loader_files(const std::map<std::string, std::string>& contents, const LiveContainer& container) {
  for (const std::string& path : loader_file_paths()) {
    if (!contents.contains(path)) continue;
    try {
      container.rootfs().write(path, contents.at(path));
    } catch (const SystemError& error) {
      if (!is_for_ldconfig(path)) throw;
      container.warn(
          error.as_warning().with_suffix(", so running ldconfig in the container will hide the driver"));
      return;  // ldconfig's files come last, and one is useless without the other.
    }
  }
}

}  // namespace accel
