#include <fmt/format.h>

#include <map>

#include "ctk/doctor/checks.hpp"
#include "ctk/wording.hpp"
#include "model/refusal.hpp"
#include "vendors/nvidia/nvml_report.hpp"

namespace accel::ctk {
namespace {

using enum Finding::Status;

// A card that was given to a virtual machine, or hidden, is no fault while the others work.
Findings unserved_cards(const Survey& survey) {
  std::map<std::string, std::vector<PciAccelerator>> by_driver;
  for (const PciAccelerator& card : survey.unserved()) by_driver[card.driver].push_back(card);
  Findings findings;
  for (const auto& [driver, cards] : by_driver) {
    if (!survey.is_ready() && driver == cards[0].kind.module) continue;  // The inventory knows why.
    Strings addresses;
    for (const PciAccelerator& card : cards) addresses.push_back(card.address);
    findings.push_back(
        {driver.empty() || !survey.is_ready() ? fault : warning,
         fmt::format("{} at {}: {}", survey.vendor->title, join(addresses, ", "), cards[0].cause()),
         cards[0].remedy()});
  }
  return findings;
}

Findings driver_of(const Survey& survey) {
  const Inventory& inventory = survey.inventory;
  const std::string_view title = survey.vendor->title;
  if (!survey.is_enabled) {
    return {{ok, fmt::format("{}: turned off by the setting {}.enabled", title, survey.vendor->name)}};
  }
  Findings findings = unserved_cards(survey);
  if (survey.is_ready()) {
    const std::string version =
        inventory.driver_version.empty() ? "the kernel's own driver" : "driver " + inventory.driver_version;
    findings.insert(
        findings.begin(),
        {ok, fmt::format("{}: {}, {}", title, counted(inventory.devices.size(), "device"), version)});
  } else if (findings.empty()) {
    findings.push_back(Finding::from(fault, inventory.fault, "check dmesg"));
  }
  // A container starts without nvidia-uvm, but nothing in it can compute.
  for (const std::string& text : inventory.warnings) {
    findings.push_back(
        Finding::from(text.find("nvidia-uvm") == std::string::npos ? warning : fault, text, "check dmesg"));
  }
  return findings;
}

// Folded. Empty if no node that a device needs is like that.
template <typename Predicate>
std::string needed_nodes(const HostFacts& host, Predicate predicate) {
  Strings paths;
  for (const Survey& survey : host.in_use()) {
    for (const Node& node : survey.nodes()) {
      if (!node.is_extra && predicate(node)) paths.push_back(node.path);
    }
  }
  return join(fold_numbered(paths), " ");
}

// `shift` picks the group's bits (3) or everybody's (0).
bool is_open_to(const Node& node, unsigned shift) {
  const std::uint32_t needed = (node.host_mode >> 6U) & 6U;
  return needed != 0 && ((node.host_mode >> shift) & needed) == needed;
}

bool is_for_root_alone(const Node& node) {
  return !node.host_path.empty() && node.host_uid == 0 && !is_open_to(node, 0) &&
         (node.host_gid == 0 || !is_open_to(node, 3));
}

Finding libraries_of(const Survey& survey, const Settings& settings) {
  const Vendor& vendor = *survey.vendor;
  Plan plan;
  try {
    const Grant grant{.driver_capabilities = (settings.*vendor.settings).driver_capabilities};
    vendor.add_needs({settings, Container{}, survey.inventory, grant}, plan);
  } catch (const Refusal& refusal) {
    return Finding::from(fault, refusal.what(), "reinstall the driver");
  }
  if (const std::string failure = vendor.name == "nvidia" ? nvidia::ask_nvml().failure : "";
      !failure.empty()) {
    return Finding::from(warning, failure, "reinstall the driver, and try nvidia-smi");
  }
  return {ok,
          fmt::format("{}: they match the kernel module, {}", vendor.title, survey.inventory.driver_version)};
}

}  // namespace

Findings check_drivers(const HostFacts& host) {
  if (host.surveys.empty()) {
    return {{warning, "the PCI bus has no Gaudi, NVIDIA or AMD accelerator",
             "in a virtual machine, pass one through; otherwise see whether lspci shows it"}};
  }
  Findings findings;
  for (const Survey& survey : host.surveys) append(findings, driver_of(survey));
  return findings;
}

Findings check_nodes(const HostFacts& host) {
  Findings findings;
  std::size_t total = 0;
  for (const Survey& survey : host.in_use()) {
    total += survey.nodes().size();
    for (const Device& device : survey.inventory.devices) {
      if (device.fault.empty()) continue;
      findings.push_back(Finding::from(
          fault, fmt::format("{} {}: {}", survey.vendor->title, device.index, device.fault), "check dmesg"));
    }
  }
  const std::string unmade = needed_nodes(host, [](const Node& node) { return node.host_path.empty(); });
  if (!unmade.empty()) {
    findings.push_back({warning,
                        "nothing has made " + unmade + " yet, which rootless containers and Apptainer need",
                        "run `nvidia-modprobe -u -c 0` and `nvidia-smi` as root at every boot"});
  }
  if (findings.empty() && total > 0) findings.push_back({ok, counted(total, "node") + ", none missing"});
  return findings;
}

Findings check_permissions(const HostFacts& host) {
  Findings findings;
  const auto warn = [&](const std::string& nodes, const std::string& trouble, const std::string& remedy) {
    if (!nodes.empty()) findings.push_back({warning, trouble + " " + nodes, remedy});
  };
  warn(needed_nodes(host, [](const Node& node) { return node.access == Access::denied_by_cgroup; }),
       "this process's device cgroup denies",
       "inside a batch job or a container, ask its scheduler for those devices, or run this on the host");
  warn(needed_nodes(host, is_for_root_alone), "rootless containers and Apptainer fail, as only root may open",
       "give them a group, or mode 0666, with a udev rule");
  warn(needed_nodes(host,
                    [](const Node& node) {
                      return node.access == Access::denied_by_mode && !is_for_root_alone(node);
                    }),
       "your rootless containers fail, as you may not open",
       "join the group that `ls -l` shows for them, and log in again");
  if (!findings.empty() || host.in_use().empty()) return findings;
  const std::string for_group =
      needed_nodes(host, [](const Node& node) { return !node.host_path.empty() && !is_open_to(node, 0); });
  return {{ok, for_group.empty() ? "every user may open the nodes"
                                 : "rootless users must be in the group that owns " + for_group}};
}

// The other vendors' libraries come with the image.
Findings check_libraries(const HostFacts& host) {
  Findings findings;
  for (const Survey& survey : host.in_use()) {
    if (survey.vendor->driver_comes_from_host) findings.push_back(libraries_of(survey, host.file.settings));
  }
  return findings;
}

}  // namespace accel::ctk
