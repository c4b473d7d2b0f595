#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/hardware/pci.hpp"
#include "host/vendor.hpp"
#include "model/vendor.hpp"

namespace accel::ctk {

struct PciAccelerator : PciCard {
  const VendorInfo* vendor = nullptr;

  std::string pci_id;  // "10de:2330".
  std::string model;   // From the hardware database. Empty if that does not know it.
  std::optional<unsigned> numa_node;

  // Why the vendor's driver does not serve it, and what to do.
  [[nodiscard]] std::string cause() const;
  [[nodiscard]] std::string remedy() const;
};

// One vendor's part of the host, as its driver and as the bus tell it.
struct Survey {
  const Vendor* vendor = nullptr;
  bool is_enabled = true;
  Inventory inventory;
  std::vector<PciAccelerator> on_bus;
  std::map<std::string, Strings> unmatched_names;  // By the key of the setting that lists them.

  [[nodiscard]] bool is_ready() const { return inventory.state == Inventory::State::ready; }
  // Only a processor's own GPU, of a vendor without a variable. Most hosts have one, and do not use it.
  [[nodiscard]] bool is_incidental() const {
    return is_ready() && vendor->devices_variable.empty() && !has_accelerator(inventory.devices);
  }
  // Those on the bus that the inventory lacks.
  [[nodiscard]] std::vector<PciAccelerator> unserved() const;
  // Of the devices and shared, each once.
  [[nodiscard]] std::vector<Node> nodes() const;
};

// Only the vendors that this host has hardware of. The state is each device's health, processes and memory.
std::vector<Survey> survey_host(const Settings& settings, bool wants_all_names, bool wants_state = false);

// The vendor's survey. Refuses if it has none, or a driver that does not work.
Survey require_ready(const VendorInfo& vendor, const std::vector<Survey>& surveys);

}  // namespace accel::ctk
