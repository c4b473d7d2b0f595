#include "admin/terminal.hpp"
#include "app/vendors.hpp"
#include "ctk/commands/commands.hpp"
#include "host/hardware/pci.hpp"

namespace accel::ctk {
namespace {

constexpr const char* kLegend = R"(
PIX   below the same PCIe switch         NODE  on the same NUMA node
PXB   below a common switch further up   SYS   across NUMA nodes, or not on the PCI bus
PHB   below the same host bridge
)";

void add_place(const PciPlace& place, Strings& row) {
  append(row,
         {place.numa_node ? std::to_string(*place.numa_node) : "-", place.cpus.empty() ? "-" : place.cpus});
}

}  // namespace

std::string topology_text(const std::vector<Survey>& surveys) {
  const std::vector<RdmaAdapter> adapters = read_rdma(vendors()).adapters;
  std::vector<Strings> rows{{"DEVICE"}};
  std::vector<Strings> adapter_rows{{"ADAPTER", "PCI ADDRESS", "STATE", "NUMA", "CPUS"}};
  for (const RdmaAdapter& adapter : adapters) {
    rows.front().push_back(adapter.name);
    add_place(adapter.place, adapter_rows.emplace_back(Strings{
                                 adapter.name, adapter.pci_address.empty() ? "-" : adapter.pci_address,
                                 adapter.is_active ? "active" : "down"}));
  }
  append(rows.front(), {"NUMA", "CPUS"});
  for (const Survey& survey : surveys) {
    for (const Device& device : survey.inventory.devices) {
      const PciPlace place = read_pci_place(device.pci_address);
      Strings& row = rows.emplace_back(Strings{fmt::format("{} {}", survey.vendor->title, device.index)});
      for (const RdmaAdapter& adapter : adapters)
        row.emplace_back(name_of(distance_between(place, adapter.place)));
      add_place(place, row);
    }
  }
  return table(rows) + "\n" +
         (adapters.empty() ? "No RDMA adapters found.\n" : table(adapter_rows) + kLegend);
}

void add_topology(const std::vector<Survey>& surveys, Json& listing) {
  const std::vector<RdmaAdapter> adapters = read_rdma(vendors()).adapters;
  listing["adapters"] = Json::array();
  for (const RdmaAdapter& adapter : adapters) {
    listing["adapters"].push_back(
        {{"name", adapter.name},
         {"pci_address", or_null(adapter.pci_address)},
         {"active", adapter.is_active},
         {"node", adapter.node ? Json(adapter.node->path) : Json()},
         {"numa_node", adapter.place.numa_node ? Json(*adapter.place.numa_node) : Json()},
         {"cpus", or_null(adapter.place.cpus)}});
  }
  std::size_t position = 0;
  for (const Survey& survey : surveys) {
    for (const Device& device : survey.inventory.devices) {
      const PciPlace place = read_pci_place(device.pci_address);
      Json& entry = listing["devices"][position++];
      entry["cpus"] = or_null(place.cpus);
      entry["distances"] = Json::object();
      for (const RdmaAdapter& adapter : adapters)
        entry["distances"][adapter.name] = name_of(distance_between(place, adapter.place));
    }
  }
}

}  // namespace accel::ctk
