#pragma once

#include <vector>

#include "model/vendor.hpp"

namespace accel {

const std::vector<Vendor>& vendors();
const Vendor& vendor_named(std::string_view name);

}  // namespace accel
