#include "app/gather.hpp"

#include <sys/resource.h>
#include <sys/sysinfo.h>

#include "host/hardware/cpus.hpp"
#include "host/hardware/devices.hpp"
#include "host/hardware/pci.hpp"
#include "host/schedulers/kubelet.hpp"
#include "host/schedulers/slurm.hpp"
#include "plan/allocation.hpp"
#include "plan/numa.hpp"
#include "plan/rdma.hpp"
#include "plan/request.hpp"
#include "plan/request_grammar.hpp"
#include "plan/sharing.hpp"
#include "records/store.hpp"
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
            .is_rootless = is_rootless()};
  for (const auto& vendor : settings.vendors) append(host.lacking_capabilities, vendor.second.capabilities);
  std::erase_if(host.lacking_capabilities, can_pass_on);
  return host;
}

bool is_asked_for(const VendorFacts& vendor) {
  return !vendor.allocation.empty() || (vendor.requests.deciding && !vendor.requests.deciding->is_default);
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

Facts Gatherer::gather_facts(const Container& container, const SettingsFile& file) {
  Facts facts{file, container};
  facts.redirect = find_redirect(facts);
  if (container.pod) facts.kubelet = read_kubelet_and_markers(facts, vendors_);
  if (route_.runs_as_caller) facts.job = read_slurm_job(container.callers_variables);
  for (const Vendor& vendor : vendors_) {
    if (file.settings.vendors.at(vendor.name).enabled) facts.vendors.push_back(gather_vendor(vendor, facts));
  }
  if (has(facts.vendors, std::mem_fn(&VendorFacts::is_requested_or_allocated)))
    facts.host = read_host(file.settings);
  if (route_.knows != Route::Knows::no_container) gather_topology(facts);
  return facts;
}

// Only on request, because it would add a millisecond to every start.
void Gatherer::gather_topology(Facts& facts) const {
  if (!has(facts.vendors, [](const VendorFacts& vendor) { return !vendor.inventory.devices.empty(); }))
    return;
  const bool wants_adapters = may_want_adapters(facts.container, facts.file.settings);
  const bool wants_cpus = may_want_local_cpus(facts.container, facts.file.settings);
  for (VendorFacts& vendor : facts.vendors) {
    if (wants_adapters || wants_cpus || asks_for_free(vendor)) read_places(vendor.inventory);
  }
  if (wants_adapters) facts.rdma = read_rdma(vendors_);
  if (wants_cpus && route_.runs_as_caller) {
    facts.available_cpus = parse_cpu_list(read_attribute("/sys/devices/system/cpu/online"));
    if (const CpuSet own = own_cpus(); own != facts.available_cpus) facts.container.cpus = format_ranges(own);
  } else if (wants_cpus) {
    facts.available_cpus = available_cpus(facts.container.cgroup_path);
  }
}

std::optional<GpusFlagRedirect> Gatherer::find_redirect(const Facts& facts) {
  const auto named =
      std::find_if(vendors_.begin(), vendors_.end(), std::mem_fn(&Vendor::is_named_by_gpus_flag));
  if (!facts.container.asked_with_gpus_flag || named == vendors_.end()) return std::nullopt;
  const auto& settings = facts.file.settings.vendors;
  const auto has_hardware = [&](const Vendor& vendor) {
    return vendor.find_devices(settings.at(vendor.name), lookups_[vendor.name]).state !=
           Inventory::State::no_hardware;
  };
  const std::string value = facts.container.env.value(named->devices_variable);
  if (value.empty() || value == "void" || has_hardware(*named)) return std::nullopt;
  for (const Vendor& other : vendors_) {
    if (settings.at(other.name).enabled && has_hardware(other)) return GpusFlagRedirect{&*named, &other};
  }
  return std::nullopt;
}

VendorFacts Gatherer::gather_vendor(const Vendor& vendor, const Facts& facts) {
  VendorFacts own{&vendor, facts.file.settings.vendors.at(vendor.name), read_requests(vendor, facts, route_)};
  own.allocation = read_allocation(vendor, facts, own.requests);
  const bool may_get_a_device =
      !own.allocation.empty() || (own.requests.deciding && !own.allocation.is_enforced());
  if (!may_get_a_device) return own;

  Lookup& lookup = lookups_[vendor.name];
  lookup.wants_all_names = route_.knows == Route::Knows::no_container;
  lookup.wanted_names = own.allocation.names;
  if (own.requests.deciding) append(lookup.wanted_names, own.requests.deciding->names);
  append(lookup.wanted_names, parse_request(vendor, "", join(own.settings.exclude, ",")).names);
  lookup.wants_busy_processes = asks_for_free(own) && !scheduler_decides(facts, own);
  own.inventory = vendor.find_devices(own.settings, lookup);
  if (route_.changes_host && !own.inventory.module_to_load.empty() && !is_rootless()) {
    load_module(own.inventory.module_to_load);
    lookup.has_tried_modprobe = true;
    own.inventory = vendor.find_devices(own.settings, lookup);
  }
  if (route_.runs_as_caller || is_rootless() || asks_for_free(own)) read_access(own.inventory);
  return own;
}

std::vector<Needs> Gatherer::gather_needs(const Facts& facts, const std::vector<Grant>& grants) {
  std::vector<Needs> needs(grants.size());
  for (std::size_t i = 0; i < grants.size(); ++i) {
    for (const Vendor& vendor : vendors_) {
      if (&vendor != facts.vendors[i].info || !grants[i].gives_driver) continue;
      try {
        needs[i] = vendor.find_needs(facts.vendors[i], facts.container, grants[i], lookups_[vendor.name]);
      } catch (const Error& error) {
        // A broken driver that nobody asked for must not stop a container that asked for another vendor.
        if (is_asked_for(facts.vendors[i]) || !has(facts.vendors, is_asked_for)) throw;
        needs[i].problems.push_back(error.as_warning());
      }
      if (facts.host.is_rootless) read_access(needs[i].nodes);
    }
  }
  return needs;
}

}  // namespace accel
