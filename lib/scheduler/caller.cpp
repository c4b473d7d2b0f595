#include "scheduler/caller.hpp"

#include <fmt/format.h>

#include <map>

#include "scheduler/slurm.hpp"

namespace accel {
namespace {

const Node* node_denied(const Device& device, Access how) {
  const auto node = std::find_if(device.nodes.begin(), device.nodes.end(),
                                 [&](const Node& own) { return !own.is_extra && own.access == how; });
  return node == device.nodes.end() ? nullptr : &*node;
}

bool is_inside_cgroup(const Device& device) {
  return node_denied(device, Access::denied_by_cgroup) == nullptr;
}

// A slice follows its GPU, and keeps the ":SLOT" of its index.
void renumber(std::vector<Device>& devices) {
  std::map<std::string, std::size_t> numbers;
  for (Device& device : devices) {
    const std::string old = device.index.substr(0, device.index.find(':'));
    device.index.replace(0, old.size(), std::to_string(numbers.emplace(old, numbers.size()).first->second));
  }
}

// Says whether the cgroup denies any, as Slurm's does with ConstrainDevices. They go last instead of away, so
// that asking for one is answered with the reason.
bool withhold_outside_cgroup(const Vendor& vendor, std::vector<Device>& devices) {
  const auto outside = std::stable_partition(devices.begin(), devices.end(), is_inside_cgroup);
  if (outside == devices.end()) return false;
  std::for_each(outside, devices.end(), [](Device& device) {
    device.withheld = "your device cgroup denies it; in a Slurm job, ask for it with --gres";
  });
  if (vendor.indices_skip_denied) renumber(devices);
  return true;
}

void withhold_closed(const Vendor& vendor, std::vector<Device>& devices, Strings& warnings) {
  Strings closed;
  for (Device& device : devices) {
    const Node* node = node_denied(device, Access::denied_by_mode);
    if (node == nullptr || !device.withheld.empty()) continue;
    device.withheld = fmt::format("you may not open it; join the group that owns {}", node->host_path);
    closed.push_back(node->host_path);
  }
  if (closed.empty()) return;
  warnings.push_back(fmt::format("you may not open {} of the {} devices; join the group that owns {}",
                                 closed.size(), vendor.title, closed.front()));
}

}  // namespace

void Caller::restrict(const Vendor& vendor, Inventory& inventory, Strings& warnings) {
  if (!withhold_outside_cgroup(vendor, inventory.devices) && withhold_other_jobs_devices(job_, inventory)) {
    shares_node_unconstrained_ = true;
  }
  for (const Device& device : inventory.devices) {
    if (!device.withheld.empty()) last_withheld_ = device.withheld;
  }
  withhold_closed(vendor, inventory.devices, warnings);
  for (const Device& device : inventory.devices) {
    if (device.withheld.empty() && device.fault.empty()) own_nodes_.push_back(device.nodes.at(0).path);
  }
}

void Caller::complete(Plan& plan, bool has_own_dev) const {
  if (own_nodes_.empty() && !last_withheld_.empty()) {
    plan.warnings.push_back("no accelerator of this host is yours: " + last_withheld_);
  }
  Strings left_out = own_nodes_;
  for (const Node& node : plan.nodes) std::erase(left_out, node.path);
  if (!has_own_dev && !left_out.empty()) {
    plan.warnings.push_back(fmt::format(
        "the container shares the host's /dev, so it can also open {}{}; add --contain", left_out.front(),
        left_out.size() == 1 ? "" : fmt::format(" and {} more", left_out.size() - 1)));
  }
  if (!has_own_dev || !shares_node_unconstrained_) return;
  for (const std::string& entry : indices_among_granted(job_).entries) {
    const std::size_t equals = entry.find('=');
    plan.set_variable({entry.substr(0, equals), entry.substr(equals + 1), "it sees only the job's devices"});
  }
}

}  // namespace accel
