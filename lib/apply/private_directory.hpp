#pragma once

#include <map>
#include <string>

#include "sys/root.hpp"

namespace accel {

// Fills the tmpfs that holds the driver. It gets some two hundred entries at every start, so each
// subdirectory is resolved once and held. Paths are relative to the tmpfs, and must not exist yet.
class PrivateDirectory {
 public:
  explicit PrivateDirectory(Fd directory) : root_(std::move(directory)) {}

  [[nodiscard]] const Root& root() const { return root_; }
  void attach(const std::string& path, const Fd& mount);
  void link(const std::string& path, const std::string& target);

 private:
  int parent_of(const std::string& path);

  Root root_;
  std::map<std::string, Fd> subdirectories_;
};

}  // namespace accel
