#include "app/gather.hpp"

#include <sys/resource.h>
#include <sys/sysinfo.h>

#include "app/vendors.hpp"
#include "host/container.hpp"
#include "host/hardware/cgroups.hpp"
#include "host/hardware/devices.hpp"
#include "host/hardware/pci.hpp"
#include "host/schedulers/kubelet.hpp"
#include "inject/memory_cgroup.hpp"
#include "plan/choose/choose.hpp"
#include "plan/request_grammar.hpp"
#include "records/store.hpp"
#include "sys/cgroup.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/mount.hpp"
#include "sys/privilege.hpp"
#include "sys/process.hpp"
#include "sys/tree.hpp"

namespace accel {
namespace {

Host read_host(const Settings& settings) {
  struct sysinfo system {};
  check(::sysinfo(&system), "read the size of memory");
  rlimit memlock{};
  ::getrlimit(RLIMIT_MEMLOCK, &memlock);
  Host host{.memory = std::uint64_t{system.totalram} * system.mem_unit,
            .memlock_ceiling = memlock_ceiling(),
            .own_memlock = memlock.rlim_cur,
            .has_transparent_huge_pages = exists("/sys/kernel/mm/transparent_hugepage/shmem_enabled"),
            .has_openat2 = Tree::is_supported(),
            .has_mount_setattr = can_limit_mounts(),
            .is_rootless = is_rootless(),
            .has_cgroup_v2 = is_cgroup_v2()};
  for (const auto& vendor : settings.vendors) append(host.lacking_capabilities, vendor.second.capabilities);
  std::erase_if(host.lacking_capabilities, can_pass_on);
  return host;
}

// A container that asks for nothing does not wait for this.
void gather_surroundings(Container& container) {
  container.foreign_paths = read_foreign_paths(container);
  if (const auto above = lowest_memory_limit(container.cgroup_path))
    container.memory_limit = std::min(*above, container.memory_limit.value_or(*above));
}

bool is_asked_for(const VendorFacts& vendor) {
  return !vendor.allocation.empty() || (vendor.admitted.request && !vendor.admitted.request->is_default);
}

KubeletFacts read_kubelet_and_markers(const Facts& facts, const Vendors& vendors) {
  KubeletFacts kubelet = read_kubelet(facts.file.settings, facts.container);
  for (const Vendor& vendor : vendors) {
    if (const auto path = find_scheduled_marker(vendor.name))
      kubelet.marker_files[std::string(vendor.name)] = *path;
  }
  return kubelet;
}

}  // namespace

Facts Gatherer::gather_facts(const Start& start, const SettingsFile& file) {
  Facts facts{start, file};
  facts.redirect = find_redirect(facts);
  if (start.wishes.any_devices && start.wishes.any_devices->by_vendor.empty())
    facts.present = find_present(file.settings);
  if (start.container.pod) facts.kubelet = read_kubelet_and_markers(facts, vendors_);
  facts.vendors = admit(facts, infos_of(vendors_));
  if (!has(facts.vendors, std::mem_fn(&VendorFacts::is_involved))) return facts;
  for (VendorFacts& vendor : facts.vendors) gather_inventory(facts, vendor);
  facts.host = read_host(file.settings);
  if (start.container.has_spec) gather_surroundings(facts.container);
  if (start.route.is_for_container) gather_topology(facts);

  return facts;
}

// Only on request, because it would add a millisecond to every start.
void Gatherer::gather_topology(Facts& facts) const {
  if (!has(facts.vendors, [](const VendorFacts& vendor) { return !vendor.inventory.devices.empty(); }))
    return;
  const bool wants_adapters = may_want_adapters(facts);
  const bool wants_cpus = may_want_local_cpus(facts);
  for (VendorFacts& vendor : facts.vendors) {
    if (wants_adapters || wants_cpus || vendor.leaves_choice_to_us()) read_places(vendor.inventory);
  }
  if (wants_adapters) facts.rdma = read_rdma(vendors_);
  if (wants_cpus && facts.route.runs_as_caller) {
    facts.available_cpus = parse_cpu_list(read_attribute("/sys/devices/system/cpu/online"));
    if (const CpuSet own = own_cpus(); own != facts.available_cpus) facts.container.cpus = format_ranges(own);
  } else if (wants_cpus) {
    facts.available_cpus = available_cpus(facts.container.cgroup_path);
  }
}

std::optional<GpusFlagRedirect> Gatherer::find_redirect(const Facts& facts) {
  const auto named =
      std::find_if(vendors_.begin(), vendors_.end(), std::mem_fn(&Vendor::is_named_by_gpus_flag));
  if (!facts.asker.chose_by_flag || named == vendors_.end()) return std::nullopt;
  const auto& settings = facts.file.settings.vendors;
  const auto has_hardware = [&](const Vendor& vendor) {
    return vendor.find_devices(settings.at(vendor.name), lookups_[vendor.name]).state !=
           Inventory::State::no_hardware;
  };
  const std::vector<Request>& asked = facts.wishes.of(*named).devices;
  if (asked.empty() || asked.front().kind == Request::Kind::nothing || has_hardware(*named))
    return std::nullopt;
  // A card comes before an integrated GPU, which counts only for a vendor that Docker's users may mean.
  const std::vector<Presence> present = find_present(facts.file.settings);
  for (const bool needs_card : {true, false}) {
    for (const Presence& other : present) {
      if (needs_card ? other.has_card && other.works : !other.vendor->devices_variable.empty())
        return GpusFlagRedirect{&*named, other.vendor};
    }
  }
  return std::nullopt;
}

std::vector<Presence> Gatherer::find_present(const Settings& settings) {
  std::vector<Presence> present;
  for (const Vendor& vendor : vendors_) {
    const VendorSettings& own = settings.vendors.at(vendor.name);
    const Inventory inventory = own.enabled ? vendor.find_devices(own, lookups_[vendor.name]) : Inventory{};
    if (inventory.state == Inventory::State::no_hardware) continue;
    // A card whose driver is broken is still what the user means, and not an integrated GPU beside it.
    const bool has_card =
        has_accelerator(inventory.devices) || (inventory.fault && inventory.devices.empty());
    present.push_back({&vendor, !inventory.fault, has_card});
    for (const Device& device : inventory.devices) {
      if (device.has_index) present.back().indices.push_back(device.index);
    }
  }
  return present;
}

void Gatherer::gather_inventory(const Facts& facts, VendorFacts& own) {
  if (own.allocation.empty() && own.passed_nodes.empty() &&
      (!own.admitted.request || own.allocation.is_enforced()))
    return;
  const Vendor& vendor = vendor_among(vendors_, own.info->name);
  Lookup& lookup = lookups_[vendor.name];
  lookup.wants_all_names = !facts.route.is_for_container;
  lookup.wanted_names = own.allocation.names;
  if (own.admitted.request) append(lookup.wanted_names, own.admitted.request->names);
  for (const CdiDevice& device : facts.asker.cdi_devices) {
    if (contains(own.allocation.node_numbers, device.number)) {
      lookup.wanted_names.push_back({.text = device.id});
      append(lookup.wanted_names, parse_request(vendor, "", device.index).names);
    }
  }
  append(lookup.wanted_names, parse_request(vendor, "", join(own.settings.exclude, ",")).names);
  lookup.wants_busy_processes = own.asks_for_free() && !scheduler_decides(facts, own);
  lookup.wants_health = own.leaves_choice_to_us();
  lookup.wants_memory = may_want_memory_limits(facts, own);
  if (lookup.wants_memory && facts.route.changes_host) expose_memory_regions();
  own.inventory = vendor.find_devices(own.settings, lookup);
  if (facts.route.changes_host && own.is_requested_or_allocated() && !own.inventory.module_to_load.empty() &&
      !is_rootless()) {
    load_module(own.inventory.module_to_load);
    lookup.has_tried_modprobe = true;
    own.inventory = vendor.find_devices(own.settings, lookup);
  }
  if (facts.route.runs_as_caller || is_rootless() || own.asks_for_free()) read_access(own.inventory);
}

std::vector<Needs> Gatherer::gather_needs(const Facts& facts, const Decision& decision) {
  std::vector<Needs> needs(facts.vendors.size());
  for (std::size_t i = 0; i < needs.size(); ++i) {
    const VendorFacts& own = facts.vendors[i];
    const Grant& grant = decision.grants[i];
    if (!grant.gives_driver) continue;
    try {
      needs[i] = vendor_among(vendors_, own.info->name)
                     .find_needs({own.info, own.settings, own.inventory, own.allocation.mount_points},
                                 facts.container, grant, lookups_[own.info->name]);
    } catch (const Error& error) {
      // A broken driver that nobody asked for must not stop a container that asked for another vendor.
      if (!grant.may_fail && (is_asked_for(own) || !has(facts.vendors, is_asked_for))) throw;
      needs[i].problems.push_back(error.as_warning());
    }
    if (facts.host.is_rootless) read_access(needs[i].nodes);
  }
  return needs;
}

}  // namespace accel
