#pragma once

#include "host/vendor.hpp"

// Where devices and RDMA adapters are, from sysfs.
namespace accel {

PciPlace read_pci_place(const std::string& pci_address);
void read_places(Inventory& inventory);

// An accelerator's own verbs device is no adapter, and is left out.
Rdma read_rdma(const Vendors& vendors);

}  // namespace accel
