#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/vendor.hpp"

// The PCI bus as libudev sees it, which needs no driver.
namespace accel::ctk {

// From sysfs's `vendor` and `class`. Null for anything else, such as a vendor's bridge or sound card.
const VendorInfo* vendor_of_pci_device(std::string_view pci_vendor, std::string_view pci_class);

struct PciAccelerator {
  const VendorInfo* vendor = nullptr;
  std::string address;
  std::string pci_id;  // "10de:2330".
  std::string model;   // From the hardware database. Empty if that does not know it.
  std::string driver;  // Empty if none is bound.
  std::optional<unsigned> numa_node;

  // Why the vendor's driver does not serve it, and what to do.
  [[nodiscard]] std::string cause() const;
  [[nodiscard]] std::string remedy() const;
};

// In the order of their addresses.
std::vector<PciAccelerator> pci_accelerators();

}  // namespace accel::ctk
