#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/inventory.hpp"
#include "sys/fd.hpp"

namespace accel {

// Adds one exact rule per character device to the cgroup of `pid`, keeping the engine's rules. Returns
// warnings.
[[nodiscard]] Problems allow_devices(pid_t pid, const std::vector<DeviceNumber>& devices);

// The paths of those `nodes` that the cgroup of `pid` denies. Only a process inside the cgroup gets its
// verdict, so a child joins it. The child opens nothing, and so disturbs no job.
Strings denied_in_cgroup(pid_t pid, const std::map<std::string, Fd>& nodes);

// On cgroup v2 the rules are eBPF programs, all of which must agree. Each one attached to `cgroup` is
// replaced, atomically, by a program that allows `devices` and otherwise runs the old instructions. If the
// old program is pinned at `pinned_path`, from where systemd attaches it again, the new one takes its place
// there.
void widen_device_filters(const std::string& cgroup, const std::vector<DeviceNumber>& devices,
                          const std::string& pinned_path);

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
