#pragma once

#include <optional>

#include "model/vendor.hpp"

namespace accel {

// Everything that bears on who gets which of one vendor's devices.
struct Claim {
  const Vendor& vendor;
  const VendorSettings& settings;
  const Container& container;
  const std::optional<Request>& request;
  const Allocation& allocation;
};

// Decides, and adds the granted nodes, the corrected variables and any warning to the plan.
Grant grant_devices(const Claim& claim, const Inventory& inventory, Plan& plan);

}  // namespace accel
