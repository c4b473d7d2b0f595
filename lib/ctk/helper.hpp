#pragma once

#include "ctk/vendor_tools.hpp"

namespace accel::ctk {

// The hidden command in which a vendor's own library is loaded for our runtime or hook.
void run_helper(const VendorTools& tools);

}  // namespace accel::ctk
