#include "ctk/list.hpp"

#include "app/report.hpp"
#include "app/settings_file.hpp"
#include "app/vendors.hpp"
#include "ctk/terminal.hpp"
#include "oci/json.hpp"

namespace accel::ctk {

void list(bool as_json) {
  const SettingsFile file = load_settings();
  file.require_valid();
  Json devices = Json::array();
  std::vector<Strings> rows{{"VENDOR", "INDEX", "MODEL", "ID", "PCI ADDRESS", "NODES", "DRIVER"}};
  for (const Vendor& vendor : vendors()) {
    const Inventory inventory = vendor.discover(file.settings, "", Names::all);
    if (!inventory.fault.empty()) report_warnings("accel-ctk", {inventory.fault});
    report_warnings("accel-ctk", inventory.warnings);
    for (const Device& device : inventory.devices) {
      Strings nodes;
      for (const Node& node : device.nodes) nodes.push_back(node.path);
      const std::string id = device.ids.empty() ? "" : device.ids.front();
      devices.push_back({{"vendor", vendor.name},
                         {"index", device.index},
                         {"model", device.model},
                         {"id", id},
                         {"pci_address", device.pci_address},
                         {"nodes", nodes},
                         {"driver_version", inventory.driver_version}});
      rows.push_back({std::string(vendor.name), device.index, device.model, id, device.pci_address,
                      join(nodes, " "), inventory.driver_version});
    }
  }
  if (as_json) return print(to_text({{"devices", devices}}, 2));
  print(devices.empty() ? "No accelerators found.\n" : table(rows));
}

}  // namespace accel::ctk
