#pragma once

#include <cstddef>
#include <set>

#include "model/request.hpp"
#include "model/settings.hpp"
#include "model/vendor.hpp"

namespace accel {

// Positions in Inventory::devices.
using Selection = std::set<std::size_t>;

// These throw unless the request or allocation can be met in full.
Selection select_requested(const VendorInfo& vendor, const Request& request, const Inventory& inventory,
                           Problems& problems);
Selection select_allocated(const VendorInfo& vendor, const Allocation& allocation,
                           const Inventory& inventory);

// Withholds the devices that the setting `exclude` names. Returns its entries that match no device.
Strings mark_excluded(const VendorInfo& vendor, const VendorSettings& settings, Inventory& inventory);

// Returns the entries of `keep_for_named` that match no device.
Strings mark_kept_for_names(const VendorInfo& vendor, const VendorSettings& settings, Inventory& inventory);

}  // namespace accel
