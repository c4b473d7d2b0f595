#include "plan/sharing.hpp"

#include "plan/request.hpp"
#include "plan/variables.hpp"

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

bool asks_for_free(const VendorFacts& vendor) {
  return vendor.requests.deciding && vendor.requests.deciding->kind == Request::Kind::free;
}

bool scheduler_decides(const Facts& facts, const VendorFacts& vendor) {
  const Allocation& allocation = vendor.allocation;
  return allocation.is_managed || (allocation.is_scheduled && !allocation.empty()) ||
         !facts.job.variables.entries.empty();
}

bool is_monitor(const Facts& facts, const VendorFacts& vendor) {
  const Allocation& allocation = vendor.allocation;
  return read_yes_or_no(facts.container.env, "ACCEL_MONITOR")
      .value_or(allocation.is_managed && allocation.only_observes && allocation.empty());
}

bool depends_on_holders(const Facts& facts, const VendorFacts& vendor, const Grant& grant) {
  return !grant.given.empty() && !scheduler_decides(facts, vendor) &&
         (facts.file.settings.sharing_policy != "shared" ||
          (vendor.info->serves_one_process && grant.names_devices));
}

void apply_sharing_rules(const Facts& facts, const VendorFacts& vendor, const Route& route,
                         const Inventory& inventory, Selection& selection, Grant& grant) {
  const bool monitors = is_monitor(facts, vendor);
  if (route.knows == Route::Knows::no_container || scheduler_decides(facts, vendor) ||
      (monitors && is_administrator(facts.container, route)))
    return;
  const std::string& policy = facts.file.settings.sharing_policy;
  const bool is_default =
      vendor.requests.deciding && vendor.requests.deciding->is_default && vendor.allocation.empty();
  Strings clashes;
  for (const std::size_t position : Selection(selection)) {
    const Device& device = inventory.devices[position];
    if (device.holders.empty() || device.is_held_by_us) continue;
    // Many images ask for all, and use one card or none.
    const bool both_will_open = vendor.info->serves_one_process && grant.names_devices &&
                                device.holders.front().named_it && !monitors;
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
          .with_remedy("{}", monitors ? "a monitor needs CAP_SYS_ADMIN to get past that"
                                      : fmt::format("ask for free ones, as with {}=free:1",
                                                    vendor.info->devices_variable));
  if (policy == "exclusive" && !is_default) throw Error(problem);
  grant.problems.push_back(problem);
}

}  // namespace accel
