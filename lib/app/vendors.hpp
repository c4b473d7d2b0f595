#pragma once

#include "host/vendor.hpp"

namespace accel {

const Vendors& vendors();
const Vendor& vendor_among(const Vendors& list, std::string_view name);
inline const Vendor& vendor_named(std::string_view name) { return vendor_among(vendors(), name); }
VendorInfos infos_of(const Vendors& list = vendors());

}  // namespace accel
