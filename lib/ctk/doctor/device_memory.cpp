#include "ctk/doctor/checks.hpp"
#include "ctk/output/wording.hpp"
#include "host/hardware/cgroups.hpp"
#include "plan/choose/choose.hpp"

namespace accel::ctk {

// A host that cannot limit memory is sound, unless a setting relies on limits.
Problems check_device_memory(const HostFacts& host) {
  Problems findings;
  for (const Survey& survey : host.in_use()) {
    const Vendor& vendor = *survey.vendor;
    const VendorSettings& settings = host.file.settings.vendors.at(vendor.name);
    Lookup lookup;
    lookup.wants_memory = true;
    std::map<std::string_view, Strings> by_reason;
    for (const Device& device : vendor.find_devices(settings, lookup).devices)
      by_reason[why_no_memory_limit({.has_cgroup_v2 = is_cgroup_v2()}, {}, device)].push_back(device.index);
    for (const auto& [why, indices] : by_reason) {
      const std::string name = by_reason.size() == 1
                                   ? std::string(vendor.title)
                                   : fmt::format("{} {}", vendor.title, abridged(indices, 40));
      if (why.empty()) {
        findings.push_back({Severity::note, name + ": limits can be set"});
      } else if (settings.max_device_memory == VendorSettings{}.max_device_memory) {
        findings.push_back({Severity::note, fmt::format("{}: no limit can be set, because {}", name, why)});
      } else {
        findings.push_back({Severity::error, fmt::format("{}: containers are refused, because {}", name, why),
                            fmt::format("unset {}.max_device_memory", vendor.name)});
      }
    }
  }
  return findings;
}

}  // namespace accel::ctk
