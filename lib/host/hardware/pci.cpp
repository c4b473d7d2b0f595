#include "host/hardware/pci.hpp"

#include "host/hardware/devices.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

// Not the vendor's bridges or sound cards.
bool is_accelerator_of(const VendorInfo& vendor, const std::string& address) {
  const std::string directory = "/sys/bus/pci/devices/" + address;
  return read_attribute(directory + "/vendor") == vendor.pci_vendor_id &&
         starts_with_any(read_attribute(directory + "/class"), vendor.pci_classes);
}

// The directory of the first such port. Empty if there is none.
std::string active_port_of(const std::string& name) {
  const std::string ports = "/sys/class/infiniband/" + name + "/ports/";
  for (const std::string& port : list_directory(ports)) {
    if (read_attribute(ports + port + "/state").ends_with(" ACTIVE")) return ports + port;
  }
  return {};
}

// A software adapter has none, and a virtio or auxiliary one is a child of its PCI function.
std::string pci_address_above(const std::string& device) {
  Strings parts = split(real_path(device).value_or(""), "/");
  std::erase_if(parts, [](const std::string& part) { return !canonical_pci_address(part); });
  return parts.empty() ? "" : parts.back();
}

}  // namespace

std::vector<PciCard> cards_on_bus(const VendorInfo& vendor) {
  std::vector<PciCard> cards;
  for (const std::string& address : list_directory("/sys/bus/pci/devices")) {
    if (is_accelerator_of(vendor, address))
      cards.push_back(
          {address, file_name(link_target("/sys/bus/pci/devices/" + address + "/driver").value_or(""))});
  }
  return cards;
}

PciPlace read_pci_place(const std::string& pci_address) {
  const auto directory =
      pci_address.empty() ? std::nullopt : real_path("/sys/bus/pci/devices/" + pci_address);
  if (!directory) return {};
  PciPlace place{split(*directory, "/"), parse_number<unsigned>(read_attribute(*directory + "/numa_node")),
                 read_attribute(*directory + "/local_cpulist")};
  place.path.erase(place.path.begin(),
                   std::find_if(place.path.begin(), place.path.end(),
                                [](const std::string& part) { return part.starts_with("pci"); }));
  if (place.numa_node && place.cpus.empty())
    place.cpus = read_attribute(fmt::format("/sys/devices/system/node/node{}/cpulist", *place.numa_node));
  return place;
}

void read_places(Inventory& inventory) {
  for (Device& device : inventory.devices) device.place = read_pci_place(device.pci_address);
}

Rdma read_rdma(const Vendors& vendors) {
  Rdma rdma{.connection_manager = find_node("/", "/dev/infiniband/rdma_cm"),
            .is_exclusive = read_attribute("/sys/module/ib_core/parameters/netns_mode") == "N"};
  const std::string verbs = "/sys/class/infiniband_verbs/";
  for (const std::string& node :
       list_directory(verbs, [](std::string_view name) { return name.starts_with("uverbs"); })) {
    const std::string name = read_attribute(verbs + node + "/ibdev");
    if (name.empty()) continue;
    const bool is_in_hosts_network = exists("/sys/class/infiniband/" + name);
    const std::string address = pci_address_above(
        is_in_hosts_network ? "/sys/class/infiniband/" + name + "/device" : verbs + node + "/device");
    if (has(vendors, [&](const Vendor& vendor) { return is_accelerator_of(vendor, address); })) continue;
    const std::string port = active_port_of(name);
    rdma.adapters.push_back({name, address, read_pci_place(address), !port.empty(), is_in_hosts_network,
                             find_node("/", "/dev/infiniband/" + node),
                             !port.empty() && read_attribute(port + "/link_layer") == "Ethernet"});
  }
  // So that mlx5_2 comes before mlx5_10.
  std::sort(rdma.adapters.begin(), rdma.adapters.end(), [](const RdmaAdapter& a, const RdmaAdapter& b) {
    return std::pair(a.name.size(), a.name) < std::pair(b.name.size(), b.name);
  });
  return rdma;
}

}  // namespace accel
