#pragma once

#include <map>
#include <string>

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

}  // namespace accel
