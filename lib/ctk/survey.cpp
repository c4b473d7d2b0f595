#include "ctk/survey.hpp"

#include "app/vendors.hpp"
#include "host/hardware.hpp"
#include "plan/request_grammar.hpp"
#include "plan/selection.hpp"

namespace accel::ctk {

std::vector<PciAccelerator> Survey::unserved() const {
  std::vector<PciAccelerator> rest = on_bus;
  std::erase_if(rest, [&](const PciAccelerator& card) {
    return has(inventory.devices, [&](const Device& device) { return device.pci_address == card.address; });
  });
  return rest;
}

std::vector<Node> Survey::nodes() const {
  std::vector<Node> all = inventory.control_nodes;
  for (const Device& device : inventory.devices) {
    for (const Node& node : device.nodes) {
      if (!has(all, [&](const Node& known) { return known.path == node.path; })) all.push_back(node);
    }
  }
  return all;
}

std::vector<Survey> survey_host(const Settings& settings, bool wants_all_names) {
  const std::vector<PciAccelerator> bus = pci_accelerators();
  std::vector<Survey> surveys;
  for (const Vendor& vendor : vendors()) {
    const VendorSettings& own = settings.vendors.at(vendor.name);
    Lookup lookup;
    lookup.wants_all_names = wants_all_names;
    lookup.wanted_names = parse_request(vendor, "", join(own.exclude, ",")).names;
    Survey survey{&vendor, own.enabled, vendor.find_devices(own, lookup), bus};
    read_access(survey.inventory);
    survey.unmatched_exclusions = mark_excluded(vendor, own, survey.inventory);
    std::erase_if(survey.on_bus, [&](const PciAccelerator& card) { return card.vendor != &vendor; });
    if (survey.inventory.state != Inventory::State::no_hardware) surveys.push_back(std::move(survey));
  }
  return surveys;
}

Survey require_ready(const VendorInfo& vendor, const std::vector<Survey>& surveys) {
  for (const Survey& survey : surveys) {
    if (survey.vendor->name != vendor.name) continue;
    if (survey.inventory.fault) throw Error(*survey.inventory.fault);
    return survey;
  }
  throw Error("this host has no {} device", vendor.title);
}

}  // namespace accel::ctk
