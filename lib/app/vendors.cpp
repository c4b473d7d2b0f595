#include "app/vendors.hpp"

#include "model/refusal.hpp"
#include "vendors/amd/amd.hpp"
#include "vendors/gaudi/gaudi.hpp"
#include "vendors/nvidia/nvidia.hpp"

namespace accel {

const std::vector<Vendor>& vendors() {
  static const std::vector<Vendor> all{gaudi::vendor(), nvidia::vendor(), amd::vendor()};
  return all;
}

const Vendor& vendor_named(std::string_view name) {
  for (const Vendor& vendor : vendors()) {
    if (vendor.name == name) return vendor;
  }
  throw Refusal("there is no vendor named {}", excerpt(name));
}

}  // namespace accel
