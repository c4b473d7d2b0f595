#include "plan/allocation.hpp"

#include "plan/kubernetes.hpp"

namespace accel {

Allocation read_allocation(const VendorInfo& vendor, const Facts& facts, const Requests& requests) {
  Allocation allocation{.origin = "chosen through CDI"};
  if (!facts.kubelet && !contains(facts.container.cdi_vendors, vendor.name)) return allocation;
  for (const Node& node : facts.container.listed_nodes) {
    if (starts_with_any(node.path, vendor.node_prefixes)) allocation.node_numbers.push_back(node.number);
  }
  if (facts.kubelet) add_kubelets_allocation(vendor, facts, requests, allocation);
  return allocation;
}

}  // namespace accel
