#include "plan/grant.hpp"

#include "model/refusal.hpp"
#include "plan/request.hpp"
#include "plan/selection.hpp"
#include "plan/selector.hpp"

namespace accel {
namespace {

std::string names_of(const Vendor& vendor, const Inventory& inventory, const Selection& selection) {
  Strings names;
  for (const std::size_t position : selection) {
    const Device& device = inventory.devices[position];
    names.push_back(vendor.id_prefixes.empty() || device.ids.empty() ? device.index : device.ids.front());
  }
  return join(names, ",");
}

// The request that counts, and the variables that it outranks but that are corrected with it.
std::vector<Request> requests_to_check(const Claim& claim) {
  if (!claim.request || claim.request->is_default) return {};
  std::vector<Request> requests{*claim.request};
  if (claim.allocation.rule != Allocation::Rule::binds) return requests;
  const Vendor& vendor = claim.vendor;
  for (const std::string_view name :
       {vendor.devices_variable, vendor.modules_variable, vendor.pci_variable}) {
    const std::string text = claim.container.env.value(name);
    if (name.empty() || name == claim.request->source || text == vendor.request_mount_directory) continue;
    const Selector::Kind kind = parse_selector(text, vendor.cdi_kind).kind;
    if (kind != Selector::Kind::all && kind != Selector::Kind::items) continue;
    requests.push_back(
        {.source = std::string(name), .text = text, .names_modules = name == vendor.modules_variable});
  }
  return requests;
}

bool asks_for_more(const Vendor& vendor, const Request& request, const Inventory& inventory,
                   const Selection& allocated) {
  if (allocated.empty()) return true;  // The host has not even been looked at.
  try {
    Strings ignored;
    const Selection asked = select_requested(vendor, request, inventory, ignored);
    return !std::includes(allocated.begin(), allocated.end(), asked.begin(), asked.end());
  } catch (const Refusal&) {
    return true;  // It names something that is not even here.
  }
}

void warn_of_excess(const Claim& claim, const Inventory& inventory, const Selection& allocated, Plan& plan) {
  const bool binds = claim.allocation.rule == Allocation::Rule::binds;
  const std::string share = allocated.empty() ? "no device" : names_of(claim.vendor, inventory, allocated);
  for (const Request& request : requests_to_check(claim)) {
    if (!asks_for_more(claim.vendor, request, inventory, allocated)) continue;
    plan.warnings.push_back(fmt::format("{} {} narrowed to the container's allocation ({}): {}",
                                        describe(request), binds ? "is" : "would be", share,
                                        claim.allocation.why_binding));
  }
}

// Only the device plugin may turn a switch on.
void check_switches(const Claim& claim, Plan& plan) {
  const bool binds = claim.allocation.rule == Allocation::Rule::binds;
  for (const std::string_view name : claim.vendor.switch_variables) {
    const std::string asked = claim.container.env.value(name);
    const std::string allowed = claim.allocation.variables.value(name);
    if (asked.empty() || asked == allowed || asked == "disabled") continue;
    plan.warnings.push_back(
        fmt::format("{}={} {} ignored, because it is not part of the container's allocation: {}", name,
                    excerpt(asked), binds ? "is" : "would be", claim.allocation.why_binding));
    if (binds) plan.set_variable({std::string(name), allowed, claim.allocation.origin, true});
  }
}

void correct_variables(const Claim& claim, const Inventory& inventory, const Selection& granted, Plan& plan) {
  const Vendor& vendor = claim.vendor;
  const std::string reason = "matches what was granted";
  if (granted.empty() && !claim.request) return;
  plan.set_variable({std::string(vendor.devices_variable),
                     granted.empty() ? "void" : names_of(vendor, inventory, granted), reason, true});
  for (const std::string_view name : {vendor.modules_variable, vendor.pci_variable}) {
    if (name.empty() || !claim.container.env.find(name)) continue;
    Strings values;
    for (const std::size_t position : granted) {
      const Device& device = inventory.devices[position];
      values.push_back(name == vendor.pci_variable ? device.pci_address : device.module_id);
    }
    plan.set_variable({std::string(name), join(values, ","), reason, true});
  }
}

Grant::Ports ports_for(const Allocation& allocation, bool is_allocated) {
  if (is_allocated && allocation.is_scheduled) return Grant::Ports::required;
  return allocation.only_observes ? Grant::Ports::none : Grant::Ports::if_free;
}

void add_nodes(const Claim& claim, const Inventory& inventory, const Grant& grant, Plan& plan) {
  for (const Grant::Share& share : grant.shares) {
    const std::string reason = fmt::format("{} {}: {}", claim.vendor.title, share.device.index, grant.reason);
    for (const Node& node : share.device.nodes) {
      if (claim.settings.device_nodes || node.is_extra) plan.nodes.emplace_back(node).reason = reason;
    }
  }
  for (Node node : inventory.control_nodes) {
    node.reason = fmt::format("shared by all {} devices", claim.vendor.title);
    plan.nodes.push_back(std::move(node));
  }
}

}  // namespace

Grant grant_devices(const Claim& claim, const Inventory& inventory, Plan& plan) {
  const Allocation& allocation = claim.allocation;
  const bool binds = allocation.rule == Allocation::Rule::binds;
  const bool request_counts = claim.request && !binds;
  const Selection allocated = select_allocated(claim.vendor, allocation, inventory);

  Grant grant{.reason = request_counts ? describe(*claim.request) : allocation.origin};
  Selection granted = allocated;
  if (request_counts) granted.merge(select_requested(claim.vendor, *claim.request, inventory, plan.warnings));
  if (allocation.rule != Allocation::Rule::adds) warn_of_excess(claim, inventory, allocated, plan);
  if (binds || (claim.request && claim.request->may_be_count)) {
    correct_variables(claim, inventory, granted, plan);
  }

  const bool asks_for_driver_alone =
      request_counts &&
      parse_selector(claim.request->text, claim.vendor.cdi_kind).kind == Selector::Kind::none;
  grant.gives_driver =
      !granted.empty() || (asks_for_driver_alone && inventory.state == Inventory::State::ready);
  if (!grant.gives_driver) return grant;

  for (const std::size_t position : granted) {
    grant.shares.push_back(
        {inventory.devices[position], ports_for(allocation, allocated.contains(position))});
  }
  if (allocation.rule != Allocation::Rule::adds) check_switches(claim, plan);
  grant.switches = allocation.variables;
  if (request_counts) append(grant.switches.entries, claim.request->switches.entries);
  grant.driver_capabilities =
      read_driver_capabilities(claim.vendor, claim.settings, claim.container.env, plan.warnings);
  append(plan.warnings, inventory.warnings);
  add_nodes(claim, inventory, grant, plan);
  return grant;
}

}  // namespace accel
