#pragma once

#include <map>
#include <string>
#include <vector>

#include "inject/live_container.hpp"
#include "model/steps.hpp"
#include "sys/tree.hpp"

namespace accel {

// A path at which the container must find one of our files.
struct ImageLink {
  std::string path;
  std::string target;  // Of the link that is made if the image has nothing there.
  std::string source;  // The file that is mounted over whatever the image has there.
};

// Everything that we do to an image's own directories. A `commit` keeps the links and files, but no mount.
struct ImageChanges {
  std::vector<ImageLink> links;
  std::vector<Symlink> device_links;         // In the container's own /dev.
  Strings stale_links;                       // Each is removed only if it leads into a private directory.
  std::map<std::string, std::string> files;  // The linker cache, and files that only we write.
  bool may_write_rootfs = true;
  bool replaces_dead_links = false;  // Another tool's CDI file names the links, so ours cannot be told apart.
};

// The one writer. It replaces and deletes nothing of the image's but the linker cache, and writes nothing
// that is right already. Call it in the container's namespaces. The process ends up without its capabilities.
void change_image(const ImageChanges& changes, const LiveContainer& container);

// Whether a link's target, absolute or from the top by "..", is in a private directory.
bool is_our_target(std::string_view target);

// Puts many links and mounts into a Tree. There are some two hundred at every start, so each directory is
// resolved once and held.
class TreeWriter {
 public:
  explicit TreeWriter(const Tree& root) : root_(root) {}

  void link(const std::string& path, const std::string& target);
  // The path must not exist yet.
  void attach(const std::string& path, const Fd& mount);

 private:
  const Fd& parent_of(const std::string& path);

  const Tree& root_;
  std::map<std::string, Fd> directories_;
};

}  // namespace accel
