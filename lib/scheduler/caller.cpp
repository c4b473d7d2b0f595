#include "scheduler/caller.hpp"

#include <fmt/format.h>

namespace accel {
namespace {

bool is_denied(const Device& device, Access how) {
  return has(device.nodes, [&](const Node& node) { return !node.is_extra && node.access == how; });
}

void renumber(std::vector<Device>& devices) {
  std::size_t count = 0;
  for (Device& device : devices) {
    if (!device.is_slice) ++count;
    // A slice follows its GPU, and keeps the ":SLOT" of its index.
    device.index.replace(0, device.index.find(':'), std::to_string(count - 1));
  }
}

}  // namespace

bool hide_denied_devices(const Vendor& vendor, Inventory& inventory, Strings& warnings) {
  const auto is_outside_cgroup = [](const Device& device) {
    return is_denied(device, Access::denied_by_cgroup);
  };
  const bool is_constrained = has(inventory.devices, is_outside_cgroup);
  if (is_constrained && vendor.indices_skip_denied) {
    std::erase_if(inventory.devices, is_outside_cgroup);
    renumber(inventory.devices);
  }
  Strings closed;
  for (Device& device : inventory.devices) {
    if (is_outside_cgroup(device)) {
      device.withheld = "your device cgroup denies it; in a Slurm job, it is not one of the job's";
    } else if (is_denied(device, Access::denied_by_mode)) {
      device.withheld =
          fmt::format("you may not open it; join the group that `ls -l {}` shows", device.nodes.front().path);
      closed.push_back(device.nodes.front().path);
    }
  }
  if (!closed.empty()) {
    warnings.push_back(fmt::format("you may not open {} {} devices; join the group that `ls -l {}` shows",
                                   closed.size(), vendor.title, closed.front()));
  }
  return is_constrained;
}

}  // namespace accel
