#include "plan/choose/rules.hpp"

namespace accel {

// The vendor's libraries would otherwise start on the host's first device, which may be somebody else's.
void steer_to_own_devices(const Facts& facts, const VendorFacts& vendor, Grant& grant) {
  const Container& container = facts.container;
  const bool has_hosts_dev = facts.route.runs_as_caller && !container.has_own_dev && !facts.asker.job.exists;
  const std::string name(vendor.info->steering_variable);
  if (name.empty() || (!container.is_privileged && !has_hosts_dev) || grant.given.empty() ||
      grant.given.size() == vendor.inventory.devices.size())
    return;
  Strings own;
  for (const Grant::Given& given : grant.given) own.push_back(given.device.steering_name);
  if (contains(own, "")) return;
  if (const auto& typed = facts.wishes.of(*vendor.info).steering) {
    // As in any other container, small numbers count among its own devices. Anything else is the user's
    // choice.
    Strings chosen;
    for (const std::string& item : *typed) {
      const auto number = parse_number(item);
      if (!number || *number >= own.size()) return;
      chosen.push_back(own[*number]);
    }
    if (chosen.empty()) return;
    own = chosen;
  }
  grant.variables.push_back({name, join(own, ","), "the container can see other devices too"});
}

}  // namespace accel
