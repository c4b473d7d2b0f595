#pragma once

#include "model/facts.hpp"

namespace accel {

// What kubelet, or the engine through CDI, has decided for the container.
Allocation read_allocation(const VendorInfo& vendor, const Facts& facts, const Requests& requests);

}  // namespace accel
