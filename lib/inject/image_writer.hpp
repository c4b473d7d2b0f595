#pragma once

#include <map>
#include <string>

#include "inject/live_container.hpp"
#include "model/steps.hpp"
#include "sys/tree.hpp"

namespace accel {

// Puts many links and mounts into a Tree. There are some two hundred at every start, so each directory is
// resolved once and held.
class TreeWriter {
 public:
  explicit TreeWriter(const Tree& root) : root_(root) {}

  // Replaces a file or another link.
  void link(const std::string& path, const std::string& target);
  // The path must not exist yet.
  void attach(const std::string& path, const Fd& mount);

 private:
  const Fd& parent_of(const std::string& path);

  const Tree& root_;
  std::map<std::string, Fd> directories_;
};

// Changes in the container's own directories. Drop the capabilities before calling these.

// A link that cannot be made is only a warning, because most containers need none of them.
void link_if_possible(const std::vector<Symlink>& links, const Tree& root, const LiveContainer& container);
// Engines put a tmpfs on /run for systemd and for read-only containers. The daemons' sockets belong there.
void link_in_own_tmpfs(const Symlink& link, const LiveContainer& container);
// Each path is below /dev. Nothing is made in a /dev that the container shares.
void link_devices(std::vector<Symlink> links, const LiveContainer& container);

void write_loader_files(const std::map<std::string, std::string>& contents, const LiveContainer& container);

}  // namespace accel
