#include "admin/survey.hpp"

#include <fmt/format.h>
#include <libudev.h>

#include "app/vendors.hpp"
#include "base/text.hpp"
#include "host/hardware/devices.hpp"
#include "plan/choose/selection.hpp"
#include "plan/request_grammar.hpp"
#include "sys/file.hpp"

namespace accel::ctk {
namespace {

// From udev's hardware database. Empty if that is not installed, or does not know the card.
std::string model_in_database(unsigned vendor, unsigned product) {
  static udev_hwdb* const database = udev_hwdb_new(nullptr);
  const std::string alias = fmt::format("pci:v{:08X}d{:08X}", vendor, product);
  udev_list_entry* properties =
      database == nullptr ? nullptr : udev_hwdb_get_properties_list_entry(database, alias.c_str(), 0);
  const char* name =
      udev_list_entry_get_value(udev_list_entry_get_by_name(properties, "ID_MODEL_FROM_DATABASE"));
  // In "GH100 [H100 SXM5 80GB]" the brackets hold the name that it is sold under.
  const Strings parts = split(name == nullptr ? "" : name, "[]");
  return parts.empty() ? "" : parts.back();
}

std::vector<PciAccelerator> describe_cards(const VendorInfo& vendor) {
  std::vector<PciAccelerator> described;
  for (const PciCard& card : cards_on_bus(vendor)) {
    const auto number = [&](const char* name) {
      const std::string text = read_attribute("/sys/bus/pci/devices/" + card.address + name);
      return parse_number<unsigned>(text.substr(text.find('x') + 1), 16).value_or(0);
    };
    described.push_back({card, &vendor, fmt::format("{:04x}:{:04x}", number("/vendor"), number("/device")),
                         model_in_database(number("/vendor"), number("/device")),
                         read_pci_place(card.address).numa_node});
  }
  return described;
}

}  // namespace

std::string PciAccelerator::cause() const {
  if (driver.empty()) return "no driver";
  if (driver == vendor->kernel_module) return fmt::format("not shown by the {} driver", driver);
  return fmt::format("held by the {} driver", driver);
}

std::string PciAccelerator::remedy() const {
  if (driver.empty())
    return fmt::format("install the {0} kernel module and run `modprobe {0}`", vendor->kernel_module);
  if (driver == vendor->kernel_module)
    return "check dmesg, unless a cgroup or the driver's options hide it on purpose";
  return fmt::format("to use it in containers, unbind it from {} and load {}", driver, vendor->kernel_module);
}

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

std::vector<Survey> survey_host(const Settings& settings, bool wants_all_names, bool wants_state) {
  std::vector<Survey> surveys;
  for (const Vendor& vendor : vendors()) {
    const VendorSettings& own = settings.vendors.at(vendor.name);
    Lookup lookup;
    lookup.wants_all_names = wants_all_names;
    lookup.wants_busy_processes = lookup.wants_memory = wants_state;
    lookup.wanted_names = parse_request(vendor, "", join(own.exclude, ",")).names;
    Survey survey{&vendor, own.enabled, vendor.find_devices(own, lookup), describe_cards(vendor)};
    read_access(survey.inventory);
    survey.unmatched_names = {{"exclude", mark_excluded(vendor, own, survey.inventory)},
                              {"keep_for_named", mark_kept_for_names(vendor, own, survey.inventory)}};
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
