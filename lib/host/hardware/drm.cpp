#include "host/hardware/drm.hpp"

#include "sys/file.hpp"

namespace accel {
namespace {

std::string parent_device_of(const std::string& node_path) {
  return "/sys/class/drm/" + file_name(node_path) + "/device";
}

}  // namespace

std::string drm_driver_of(const std::string& node_path) {
  return file_name(link_target(parent_device_of(node_path) + "/driver").value_or(""));
}

void add_drm_links(const Container& container, const Grant& grant, Needs& needs) {
  std::map<std::string, std::string> addresses;
  for (const Grant::Given& given : grant.given) {
    for (const Node& node : given.device.nodes) {
      if (node.path.starts_with("/dev/dri/")) addresses[node.path] = given.device.pci_address;
    }
  }
  for (const std::string& path : addresses.empty() ? Strings{} : container.drm_nodes) {
    const auto address = canonical_pci_address(file_name(real_path(parent_device_of(path)).value_or("")));
    if (address && contains(Strings{"i915", "xe"}, drm_driver_of(path))) addresses.emplace(path, *address);
  }
  for (const auto& [path, address] : addresses) {
    const std::string name = file_name(path);
    needs.steps.device_links.push_back(
        {fmt::format("/dev/dri/by-path/pci-{}-{}", address, name.starts_with("card") ? "card" : "render"),
         "../" + name, "graphics"});
  }
}

}  // namespace accel
