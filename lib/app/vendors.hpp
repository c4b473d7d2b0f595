#pragma once

#include "host/vendor.hpp"

namespace accel {

const Vendors& vendors();
const Vendor& vendor_named(std::string_view name);

}  // namespace accel
