#include "plan/choose/rules.hpp"

namespace accel {
namespace {

void enforce_max_devices(const VendorFacts& vendor, const Inventory& inventory, const Selection& selection,
                         const std::string& source) {
  const auto counts = [&](std::size_t position) {
    return !is_sliced(inventory.devices[position], inventory.devices);
  };
  const auto count = static_cast<std::uint64_t>(std::count_if(selection.begin(), selection.end(), counts));
  const std::uint64_t most = vendor.settings.max_devices;
  if (most == 0 || count <= most) return;
  throw Error("{} asks for {} {} devices, but the setting {}.max_devices allows {}", source, count,
              vendor.info->title, vendor.info->name, most)
      .with_remedy("ask for fewer, as with {}=free:{}", vendor.info->devices_variable, most);
}

}  // namespace

bool scheduler_decides(const Facts& facts, const VendorFacts& vendor) {
  const Allocation& allocation = vendor.allocation;
  return allocation.is_managed || (allocation.is_scheduled && !allocation.empty()) || facts.asker.job.exists;
}

bool is_monitor(const Facts& facts, const VendorFacts& vendor, Problems& problems) {
  const Allocation& allocation = vendor.allocation;
  if (!facts.wishes.is_monitor.value_or(allocation.is_managed && allocation.only_observes &&
                                        allocation.empty()))
    return false;
  // Any image can call itself a monitor, and would then compute on a device that counts as free.
  const bool is_restricted =
      facts.file.settings.sharing_policy != "shared" || vendor.settings.max_devices != 0;
  if (!is_restricted || facts.asker.who == Asker::Who::administrator || scheduler_decides(facts, vendor))
    return true;
  problems.push_back(Problem::warning("ACCEL_MONITOR is ignored: the settings limit who may have a device")
                         .with_remedy("a monitor needs CAP_SYS_ADMIN on this host"));
  return false;
}

bool depends_on_holders(const Facts& facts, const VendorFacts& vendor) {
  return facts.route.is_for_container && !vendor.inventory.devices.empty() &&
         !scheduler_decides(facts, vendor) &&
         (vendor.asks_for_free() || facts.file.settings.sharing_policy != "shared" ||
          vendor.info->serves_one_process);
}

void apply_sharing_rules(const Facts& facts, const VendorFacts& vendor, const Inventory& inventory,
                         Selection& selection, Grant& grant) {
  if (!facts.route.is_for_container || scheduler_decides(facts, vendor) || !grant.holds_devices) return;
  const std::string& policy = facts.file.settings.sharing_policy;
  const bool is_default =
      vendor.admitted.request && vendor.admitted.request->is_default && vendor.allocation.empty();
  Strings clashes;
  for (const std::size_t position : Selection(selection)) {
    const Device& device = inventory.devices[position];
    if (device.holders.empty() || device.is_held_by_us) continue;
    // Many images ask for all, and use one card or none.
    const bool both_will_open =
        vendor.info->serves_one_process && grant.names_devices && device.holders.front().named_it;
    if (policy == "shared" && !both_will_open) continue;
    clashes.push_back(fmt::format("{} device {} is held by {}", vendor.info->title, device.index,
                                  device.holders.front().text()));
    if (policy == "exclusive" && is_default) selection.erase(position);
  }
  enforce_max_devices(vendor, inventory, selection, grant.reason);
  if (clashes.empty()) return;
  std::string why = policy == "shared" ? "a card serves one process at a time"
                                       : fmt::format("the setting sharing.policy is \"{}\"", policy);
  const Problem problem =
      Problem::warning("{}: {}, and {}", grant.reason, join(clashes, ", "), why)
          .with_remedy("ask for free ones, as with {}=free:1", vendor.info->devices_variable);
  if (policy == "exclusive" && !is_default) throw Error(problem);
  grant.problems.push_back(problem);
}

}  // namespace accel
