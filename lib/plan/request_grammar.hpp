#pragma once

#include <string_view>

#include "model/request.hpp"
#include "model/vendor.hpp"

namespace accel {

// The grammar that all request variables share. `origin` names the variable or setting.
Request parse_request(const VendorInfo& vendor, const std::string& origin, std::string_view text);

}  // namespace accel
