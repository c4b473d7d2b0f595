#pragma once

#include <cstddef>
#include <set>

#include "model/vendor.hpp"

namespace accel {

// Positions in Inventory::devices.
using Selection = std::set<std::size_t>;

// Throws a Refusal unless the request can be met in full.
Selection select_requested(const Vendor& vendor, const Request& request, const Inventory& inventory,
                           Strings& warnings);
Selection select_allocated(const Vendor& vendor, const Allocation& allocation, const Inventory& inventory);

// NAME=VALUE, for messages.
std::string describe(const Request& request);

}  // namespace accel
