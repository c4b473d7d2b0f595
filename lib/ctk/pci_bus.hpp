#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The PCI bus as libudev sees it, which needs no driver.
namespace accel::ctk {

struct AcceleratorKind {
  std::string_view vendor;  // Vendor::name.
  std::string_view pci_vendor;
  std::string_view module;
};

// From sysfs's `vendor` and `class`. Null for anything else, such as a vendor's bridge or sound card.
const AcceleratorKind* accelerator_kind(std::string_view pci_vendor, std::string_view pci_class);

struct PciAccelerator {
  AcceleratorKind kind;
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
