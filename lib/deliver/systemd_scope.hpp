#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/inventory.hpp"

namespace accel {

// With the systemd cgroup driver a container is a scope unit. systemd writes a unit's device rules anew at
// every reload and at every change of a limit, from its own records, so it must be told of the devices that
// we add.
class SystemdScope {
 public:
  // Empty unless systemd runs and `cgroup` is a scope's.
  static std::optional<SystemdScope> of(const std::string& cgroup);

  // Where crun has pinned the device filter that it gave systemd in place of a list. Empty if it has not.
  [[nodiscard]] const std::string& pinned_filter() const { return pinned_filter_; }
  // False if systemd could not be told.
  [[nodiscard]] bool allow(const std::vector<DeviceNumber>& devices) const;

 private:
  std::string unit_;
  std::string pinned_filter_;
  bool has_answered_ = false;
  bool has_device_list_ = false;
};

// Empty if the host has none.
std::string find_systemctl();

}  // namespace accel
