#include "ctk/vendor_list.hpp"

#include "vendors/amd/ctk/tools.hpp"
#include "vendors/gaudi/ctk/tools.hpp"
#include "vendors/intel/ctk/tools.hpp"
#include "vendors/nvidia/ctk/tools.hpp"

namespace accel::ctk {

const std::vector<VendorTools>& vendor_tools() {
  static const std::vector<VendorTools> all{
      gaudi::tools(),
      nvidia::tools(),
      amd::tools(),
      intel::tools(),
  };
  return all;
}

configure::SettingsSources settings_sources() {
  configure::SettingsSources sources;
  for (const VendorTools& tools : vendor_tools()) {
    if (tools.settings_source.find_file != nullptr) sources.push_back(tools.settings_source);
  }
  return sources;
}

const VendorTools& tools_of(const VendorInfo& vendor) {
  for (const VendorTools& tools : vendor_tools()) {
    if (tools.info->name == vendor.name) return tools;
  }
  throw Error("{} is missing from the list of vendors' tools", vendor.name);
}

}  // namespace accel::ctk
