#pragma once

#include "plan/choose/selection.hpp"

namespace accel {

// Why free:N would not hand it out now. Empty if it would.
std::string why_not_free(const Device& device, const std::vector<Device>& all);

// The answer to free:N. Refuses, and says who has the others, if too few are free. `shared` are devices that
// have room for the container beside their holders, and are taken first.
Selection select_free(const VendorInfo& vendor, const Request& request, const Inventory& inventory,
                      Selection shared = {});

// The answer to `docker run --gpus N`: devices that nobody holds, and then those with the fewest holders.
Selection select_counted(const VendorInfo& vendor, const Request& request, const Inventory& inventory,
                         bool is_exclusive);

// The `count` of `free` that work best together. Among equals, those that leave the most direct links, and
// then the largest whole groups, free.
Selection best_group(const std::vector<Device>& devices, const Selection& free, std::size_t count);

}  // namespace accel
