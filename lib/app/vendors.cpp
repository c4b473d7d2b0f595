#include "app/vendors.hpp"

#include "base/problem.hpp"
#include "vendors/amd/amd.hpp"
#include "vendors/gaudi/gaudi.hpp"
#include "vendors/intel/intel.hpp"
#include "vendors/nvidia/nvidia.hpp"

namespace accel {

const Vendors& vendors() {
  static const Vendors all{
      gaudi::vendor(),
      nvidia::vendor(),
      amd::vendor(),
      intel::vendor(),
  };
  return all;
}

VendorInfos infos_of(const Vendors& list) {
  VendorInfos infos;
  for (const Vendor& vendor : list) infos.push_back(&vendor);
  return infos;
}

const Vendor& vendor_among(const Vendors& list, std::string_view name) {
  for (const Vendor& vendor : list) {
    if (vendor.name == name) return vendor;
  }
  throw Error("there is no vendor named {}", excerpt(name));
}

}  // namespace accel
