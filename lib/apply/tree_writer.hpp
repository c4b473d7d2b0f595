#pragma once

#include <map>
#include <string>

#include "sys/root.hpp"

namespace accel {

// Puts many links and mounts into a Root. There are some two hundred at every start, so each directory is
// resolved once and held.
class TreeWriter {
 public:
  explicit TreeWriter(const Root& root) : root_(root) {}

  // Replaces a file or another link.
  void link(const std::string& path, const std::string& target);
  // The path must not exist yet.
  void attach(const std::string& path, const Fd& mount);

 private:
  const Fd& parent_of(const std::string& path);

  const Root& root_;
  std::map<std::string, Fd> directories_;
};

}  // namespace accel
