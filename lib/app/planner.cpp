#include "app/planner.hpp"

#include <sys/sysinfo.h>

#include "app/vendors.hpp"
#include "plan/finish.hpp"
#include "plan/grant.hpp"
#include "plan/request.hpp"
#include "scheduler/kubernetes.hpp"
#include "sys/error.hpp"
#include "sys/mount.hpp"
#include "sys/privilege.hpp"
#include "sys/root.hpp"
#include "vendors/common/hardware.hpp"

namespace accel {
namespace {

Strings lacking_capabilities(const Settings& settings) {
  Strings names;
  for (const Vendor& vendor : vendors()) append(names, (settings.*vendor.settings).capabilities);
  std::erase_if(names, can_pass_on);
  return names;
}

Host read_host(const Settings& settings, const PlanningOptions& options) {
  struct sysinfo system {};
  check(::sysinfo(&system), "read the size of memory");
  return {.memory = std::uint64_t{system.totalram} * system.mem_unit,
          .memlock_ceiling = memlock_ceiling(),
          .has_openat2 = options.needs_no_hook || Root::is_supported(),
          .has_mount_setattr = can_limit_mounts(),
          .is_rootless = is_rootless(),
          .lacking_capabilities = lacking_capabilities(settings)};
}

// Docker turns --gpus into NVIDIA's variable whatever the host has. Where that is only another vendor's
// accelerators, the request is moved to that vendor, which is returned.
const Vendor* redirect_gpus_flag(const Settings& settings, Container& container, Plan& plan) {
  const Vendor& nvidia = vendor_named("nvidia");
  const auto state_of = [&](const Vendor& vendor) {
    return vendor.discover(settings, "", Names::needed).state;
  };
  const std::string value = container.env.value(nvidia.devices_variable);
  if (!container.asked_with_gpus_flag || value.empty() || value == "void") return nullptr;
  if (state_of(nvidia) != Inventory::State::no_hardware) return nullptr;

  for (const Vendor& vendor : vendors()) {
    if (!(settings.*vendor.settings).enabled || state_of(vendor) == Inventory::State::no_hardware) continue;
    const std::string own = container.env.value(vendor.devices_variable);
    const bool own_is_narrower = value == "all" && !own.empty();
    if (!own_is_narrower) container.env.add(vendor.devices_variable, value);
    container.env.add(nvidia.devices_variable, "void");
    plan.set_variable({std::string(nvidia.devices_variable), "void",
                       "--gpus means " + std::string(vendor.title) + " here", true});
    return own_is_narrower ? nullptr : &vendor;
  }
  return nullptr;
}

Allocation allocation_for(const Vendor& vendor, const Container& container,
                          const std::optional<Kubelet>& kubelet) {
  if (kubelet) return kubelet->allocation(vendor);
  Allocation allocation{.origin = "chosen through CDI"};
  if (contains(container.cdi_vendors, vendor.name)) {
    allocation.add_listed(container.listed_nodes, vendor.node_prefixes);
  }
  return allocation;
}

// Says whether the container gets a device.
bool plan_vendor(const Claim& claim, const Settings& settings, const PlanningOptions& options, Plan& plan) {
  Inventory inventory;
  const bool binds = claim.allocation.rule == Allocation::Rule::binds;
  if (!binds || !claim.allocation.empty()) {
    const std::string mentioned =
        join(claim.allocation.ids, ",") + "," + (claim.request ? claim.request->text : "");
    inventory = claim.vendor.discover(settings, mentioned, Names::needed);
  }
  if (options.restrict_inventory) {
    read_access(inventory);
    options.restrict_inventory(claim.vendor, inventory, plan.warnings);
  }
  const Grant grant = grant_devices(claim, inventory, plan);
  if (grant.gives_driver) claim.vendor.add_needs({settings, claim.container, inventory, grant}, plan);
  return !grant.shares.empty();
}

}  // namespace

Plan make_plan(const Container& original, const SettingsFile& file, const PlanningOptions& options) {
  Plan plan;
  if (original.pod && original.pod->is_sandbox) return plan;
  const Settings& settings = file.settings;
  Container container = original;
  const Vendor* counted = redirect_gpus_flag(settings, container, plan);
  std::optional<Kubelet> kubelet;
  if (container.pod) kubelet.emplace(settings, container, *container.pod);

  bool is_concerned = false;
  std::vector<const Vendor*> granted;
  for (const Vendor& vendor : vendors()) {
    const VendorSettings& own = settings.*vendor.settings;
    if (!own.enabled) continue;
    if (kubelet && !options.is_dry_run) kubelet->remember_owner(vendor);
    auto request = read_request(vendor, own, container, plan.warnings);
    if (request) request->may_be_count = &vendor == counted;
    const Allocation allocation = allocation_for(vendor, container, kubelet);
    if (!request && allocation.empty()) continue;

    is_concerned = true;
    file.require_valid();
    if (plan_vendor({vendor, own, container, request, allocation}, settings, options, plan)) {
      granted.push_back(&vendor);
    }
  }

  if (is_concerned) append(plan.warnings, file.unknown_keys);
  if (is_concerned || !plan.warnings.empty()) {
    const Host host = read_host(settings, options);
    if (host.is_rootless) read_access(plan.nodes);
    finish_plan(granted, container, host, settings, plan);
  }
  // A container that asks for nothing starts untouched even then, since we may be every container's runtime.
  append(plan.warnings, file.errors);
  return plan;
}

}  // namespace accel
