#pragma once

#include "host/vendor.hpp"

// The PCI bus as sysfs shows it, which needs no driver.
namespace accel {

struct PciCard {
  std::string address;
  std::string driver;  // Empty if none is bound.
};

// The vendor's accelerators, in the order of their addresses.
std::vector<PciCard> cards_on_bus(const VendorInfo& vendor);

PciPlace read_pci_place(const std::string& pci_address);
void read_places(Inventory& inventory);

// An accelerator's own verbs device is no adapter, and is left out.
Rdma read_rdma(const Vendors& vendors);

}  // namespace accel
