#include "app/vendors.hpp"

#include "base/problem.hpp"
#include "vendors/amd/amd.hpp"
#include "vendors/gaudi/gaudi.hpp"
#include "vendors/nvidia/nvidia.hpp"

namespace accel {

const Vendors& vendors() {
  static const Vendors all{
      gaudi::vendor(),
      nvidia::vendor(),
      amd::vendor(),
  };
  return all;
}

const Vendor& vendor_named(std::string_view name) {
  for (const Vendor& vendor : vendors()) {
    if (vendor.name == name) return vendor;
  }
  throw Error("there is no vendor named {}", excerpt(name));
}

}  // namespace accel
