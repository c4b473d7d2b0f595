#pragma once

#include <string>

#include "model/plan.hpp"
#include "model/vendor.hpp"

namespace accel {

// In the hook's environment: MAJOR,MINOR,INDEX,ID for each device, so that the hook notices an outdated file.
inline constexpr std::string_view kCdiDevicesVariable = "ACCEL_CDI_DEVICES";

// Writes a plan of all of one vendor's devices as a CDI file. What depends on the whole set of devices that a
// container chooses, or on its image, is left to one hook.
std::string cdi_text(const VendorInfo& vendor, const Plan& plan, const std::string& hook_path,
                     const std::string& hook_argument);

}  // namespace accel
