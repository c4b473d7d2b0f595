#pragma once

#include "admin/vendor_tools.hpp"

namespace accel::ctk {

const std::vector<VendorTools>& vendor_tools();
configure::SettingsSources settings_sources();
const VendorTools& tools_of(const VendorInfo& vendor);

}  // namespace accel::ctk
