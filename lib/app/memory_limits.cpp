#include "app/memory_limits.hpp"

#include "app/bundle.hpp"
#include "app/start.hpp"
#include "app/vendors.hpp"
#include "host/settings/file.hpp"
#include "inject/memory_cgroup.hpp"
#include "plan/choose/choose.hpp"
#include "sys/cgroup.hpp"
#include "sys/privilege.hpp"

namespace accel {

void set_memory_limits(const std::vector<MemoryLimit>& limits, pid_t pid) {
  if (limits.empty()) return;
  const std::string cgroup = prepare_memory_cgroup(pid);
  for (const MemoryLimit& limit : limits) {
    const auto vendors_own_way = vendor_named(limit.vendor).set_memory_limit;
    (vendors_own_way != nullptr ? vendors_own_way : write_dmem_limit)(limit, cgroup);
  }
}

void limit_memory_of(const Vendor& vendor, const Strings& ids, const State& state) {
  const Bundle bundle = open_bundle(state.bundle);
  const SettingsFile file = load_settings(vendors());
  const Facts facts{start_from_spec(kHookRoute, bundle.spec, bundle.directory, file.settings, state.id),
                    file,
                    {.is_rootless = is_rootless(), .has_cgroup_v2 = is_cgroup_v2()}};
  VendorFacts own{&vendor, file.settings.vendors.at(vendor.name)};
  if (!may_want_memory_limits(facts, own)) return;
  Lookup lookup;
  lookup.wants_memory = lookup.wants_all_names = true;
  own.inventory = vendor.find_devices(own.settings, lookup);
  Grant grant;
  for (const std::string& id : ids) {
    const auto& devices = own.inventory.devices;
    const auto device =
        std::find_if(devices.begin(), devices.end(), [&](const Device& d) { return contains(d.ids, id); });
    if (device == devices.end())
      throw Error("cannot limit the memory of {}: this host has no such device", excerpt(id));
    grant.given.push_back({*device});
  }
  choose_memory_limits(facts, own, grant);
  for (const auto& entry : grant.memory_limits) set_memory_limits({entry.second}, state.pid);
}

}  // namespace accel
