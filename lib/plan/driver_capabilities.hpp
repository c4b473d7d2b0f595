#pragma once

#include "model/facts.hpp"

namespace accel {

// The parts of the vendor's user-space driver to bring, such as "compute".
Strings choose_driver_capabilities(const VendorFacts& facts, const Container& container, Problems& problems);

}  // namespace accel
