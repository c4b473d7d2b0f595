#pragma once

#include "model/facts.hpp"

// docs/reference/kubernetes.md explains these rules.
namespace accel {

// Whether a device plugin or a DRA driver of the vendor's is registered with kubelet now.
bool kubelet_schedules(const VendorInfo& vendor, const KubeletFacts& kubelet);

// For a container of a pod: what the device plugins gave it, and whether it may have more.
// `allocation` already has the nodes that are in the spec.
void add_kubelets_allocation(const VendorInfo& vendor, const Facts& facts, const Admitted& admitted,
                             Allocation& allocation);

}  // namespace accel
