#include "plan/choose/caller.hpp"

#include <fmt/format.h>

#include <map>

#include "plan/choose/slurm.hpp"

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

// Returns whether the cgroup denies any device, as Slurm's does with ConstrainDevices. Those devices move to
// the end of the list and are not dropped, so that a request for one is refused with the reason.
bool withhold_outside_cgroup(const VendorInfo& vendor, std::vector<Device>& devices) {
  const auto outside = std::stable_partition(devices.begin(), devices.end(), is_inside_cgroup);
  if (outside == devices.end()) return false;
  std::for_each(outside, devices.end(), [](Device& device) {
    device.withheld = Problem::warning("your device cgroup denies it")
                          .with_remedy("in a Slurm job, ask for it with --gres");
  });
  if (vendor.indices_skip_denied) renumber(devices);
  return true;
}

void withhold_closed(const VendorInfo& vendor, std::vector<Device>& devices, Problems& problems) {
  Strings closed;
  for (Device& device : devices) {
    const Node* node = node_denied(device, Access::denied_by_mode);
    if (node == nullptr || device.withheld) continue;
    device.withheld =
        Problem::warning("you may not open it").with_remedy("join the group that owns {}", node->host_path);
    closed.push_back(node->host_path);
  }
  if (closed.empty()) return;
  problems.push_back(Problem::warning("you may not open {} of the {} devices", closed.size(), vendor.title)
                         .with_remedy("join the group that owns {}", closed.front()));
}

}  // namespace

Grant::CallersDevices withhold_from_caller(const Start& start, const VendorInfo& vendor, Inventory& inventory,
                                           Problems& problems) {
  Grant::CallersDevices own;
  if (!withhold_outside_cgroup(vendor, inventory.devices))
    own.slurm = withhold_other_jobs_devices(vendor, start.asker.job, inventory);
  for (const Device& device : inventory.devices) {
    if (device.withheld && !device.is_excluded) own.why_withheld = device.withheld;
  }
  // A runtime refuses such a device instead, as it does outside a job.
  if (start.route.runs_as_caller) withhold_closed(vendor, inventory.devices, problems);
  for (const Device& device : inventory.devices) {
    if (!device.withheld && !device.fault) own.nodes.push_back(device.nodes.at(0).path);
  }
  return own;
}

void plan_callers_view(const Facts& facts, const std::vector<Grant>& grants, Plan& plan) {
  Grant::CallersDevices own;
  for (const Grant& grant : grants) {
    append(own.nodes, grant.caller.nodes);
    if (grant.caller.why_withheld) own.why_withheld = grant.caller.why_withheld;
  }
  if (own.nodes.empty() && own.why_withheld)
    plan.problems.push_back(own.why_withheld->with_prefix("no accelerator of this host is yours: "));

  Strings left_out = own.nodes;
  for (const Node& node : plan.nodes) std::erase(left_out, node.path);
  if (!facts.container.has_own_dev && !left_out.empty()) {
    plan.problems.push_back(
        Problem::warning("the container shares the host's /dev, so it can also open {}{}", left_out.front(),
                         left_out.size() == 1 ? "" : fmt::format(" and {} more", left_out.size() - 1))
            .with_remedy("{}", facts.container.how_to_get_own_dev));
  }
  fit_slurms_indices(facts, grants, plan);
  plan_for_ranks(facts, grants, plan);
}

}  // namespace accel
