#include "inject/image_writer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.hpp"
#include "inject/loader_files.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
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

bool is_our_target(std::string_view target) {
  while (target.starts_with("../../")) target.remove_prefix(3);
  return is_private_path(target.substr(target.starts_with("../") ? 2 : 0));
}

namespace {

using Reach = Tree::Reach;

// Neither lookup lets a link of the image lead to /proc, whose files are not masked yet.
void cover(const ImageLink& link, const Fd& directory, const LiveContainer& container) try {
  const Tree& root = container.rootfs();
  Fd source = root.find(link.source, Reach::no_symlinks);
  if (!source) source = root.find(link.source, Reach::own_mount);
  if (!source) throw SystemError("cover the image's " + excerpt(link.path), ENOENT);
  const Fd present = root.find(link.path);
  if (present && is_same_file(status(present), status(source))) return;
  attach_mount_in(clone_mount(source), directory.get(), file_name(link.path));
} catch (const SystemError& error) {
  container.warn(error.as_warning());
}

// A link to an earlier driver's file leads nowhere, or to the empty mount point that the engine left.
bool is_dead(const std::string& path, const std::string& target, const Tree& root) {
  const Fd file = root.find(path);
  return !target.starts_with('/') && (!file || (S_ISREG(status(file).st_mode) && status(file).st_size == 0));
}

// Returns the links that are still to be made.
std::vector<Symlink> cover_taken_paths(const ImageChanges& changes, const LiveContainer& container) {
  const Tree& root = container.rootfs();
  std::map<std::string, Fd> directories;
  std::vector<Symlink> unmade;
  for (const ImageLink& link : changes.links) {
    const std::string parent = parent_path(link.path);
    if (!directories.contains(parent)) directories[parent] = root.find(parent + "/.", Reach::own_mount);
    const Fd& directory = directories[parent];
    const std::string name = file_name(link.path);
    struct stat found {};
    const bool is_taken =
        directory && ::fstatat(directory.get(), name.c_str(), &found, AT_SYMLINK_NOFOLLOW) == 0;
    const auto target = is_taken ? link_target(name, directory.get()) : std::nullopt;
    if (target == link.target) continue;
    if (!is_taken || (target && (is_our_target(*target) ||
                                 (changes.replaces_dead_links && is_dead(link.path, *target, root))))) {
      unmade.push_back({link.path, link.target});
    } else if (target || root.find(link.path, Reach::own_mount)) {  // A file that the user mounted stays.
      cover(link, directory, container);
    }
  }
  return unmade;
}

void remove_stale_link(const std::string& path, const Tree& root) {
  const Fd directory = root.find(parent_path(path) + "/.", Reach::own_mount);
  const std::string name = file_name(path);
  if (directory && is_our_target(link_target(name, directory.get()).value_or("")))
    ::unlinkat(directory.get(), name.c_str(), 0);
}

// Engines put a tmpfs on /run for systemd and for read-only containers. The daemons' sockets belong there.
void link_in_own_tmpfs(const Symlink& link, const LiveContainer& container) try {
  if (!link.path.starts_with("/run/") && !link.path.starts_with("/var/run/")) return;
  if (const auto place = container.find_in_own_tmpfs(link.path))
    TreeWriter(place->tree).link(place->path, link.target);
} catch (const SystemError& error) {
  container.warn(error.as_warning());
}

// A link that cannot be made is only a warning, because most containers need none of them.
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

// Nothing is made in a /dev that the container shares.
void link_devices(std::vector<Symlink> links, const LiveContainer& container) {
  for (Symlink& link : links) link.path = below_dev(link.path);
  if (const auto& dev = container.own_dev()) link_if_possible(links, *dev, container);
}

void write_files(const std::map<std::string, std::string>& files, bool is_restart,
                 const LiveContainer& container) {
  for (const auto& [path, content] : files) {
    try {
      container.rootfs().write(path, content);
    } catch (const SystemError& error) {
      // Without the cache no program may find the driver. A container that has filled its disk keeps the one
      // that it has, which differs from ours once ldconfig has run.
      const bool is_full = error.code == ENOSPC || error.code == EDQUOT;
      if (path == kLinkerCachePath && !(is_full && is_restart)) throw;
      container.warn(error.as_warning());
    }
  }
}

}  // namespace

void change_image(const ImageChanges& changes, const LiveContainer& container) {
  const auto unmade =
      changes.may_write_rootfs ? cover_taken_paths(changes, container) : std::vector<Symlink>{};
  keep_only_dac_override();
  link_devices(changes.device_links, container);
  if (!changes.may_write_rootfs) {
    for (const ImageLink& link : changes.links) link_in_own_tmpfs({link.path, link.target}, container);
    return;
  }
  for (const std::string& path : changes.stale_links) remove_stale_link(path, container.rootfs());
  link_if_possible(unmade, container.rootfs(), container);
  write_files(changes.files, /*is_restart=*/unmade.empty() && !changes.links.empty(), container);
}

}  // namespace accel
