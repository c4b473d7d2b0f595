#include <fmt/format.h>

#include <map>

#include "app/plan_for.hpp"
#include "base/problem.hpp"
#include "ctk/doctor/checks.hpp"
#include "ctk/output/wording.hpp"
#include "ctk/vendor_list.hpp"
#include "sys/file.hpp"

namespace accel::ctk {
namespace {

bool draws_console(const PciAccelerator& card) {
  return read_attribute("/sys/bus/pci/devices/" + card.address + "/boot_vga") == "1";
}

// A card that was given to a virtual machine, is hidden or draws the console is no fault while others work.
Problems unserved_cards(const Survey& survey, bool others_work) {
  std::map<std::string, std::vector<PciAccelerator>> by_driver;
  for (const PciAccelerator& card : survey.unserved()) by_driver[card.driver].push_back(card);
  Problems findings;
  for (const auto& [driver, cards] : by_driver) {
    if (!survey.is_ready() && driver == cards[0].vendor->kernel_module) continue;  // The inventory knows why.
    Strings addresses;
    for (const PciAccelerator& card : cards) addresses.push_back(card.address);
    const bool is_on_purpose = !driver.empty() || std::all_of(cards.begin(), cards.end(), draws_console);
    findings.push_back(
        {others_work && is_on_purpose ? Severity::warning : Severity::error,
         fmt::format("{} at {}: {}", survey.vendor->title, join(addresses, ", "), cards[0].cause()),
         cards[0].remedy()});
  }
  return findings;
}

Problems driver_of(const Survey& survey, bool host_has_accelerator) {
  const Inventory& inventory = survey.inventory;
  const std::string_view title = survey.vendor->title;
  if (!survey.is_enabled) {
    return {{Severity::note,
             fmt::format("{}: turned off by the setting {}.enabled", title, survey.vendor->name)}};
  }
  Problems findings = unserved_cards(survey, survey.is_ready() || host_has_accelerator);
  if (survey.is_ready()) {
    const std::string version =
        inventory.driver_version.empty() ? "the kernel's own driver" : "driver " + inventory.driver_version;
    findings.insert(findings.begin(),
                    {Severity::note,
                     fmt::format("{}: {}, {}", title, counted(inventory.devices.size(), "device"), version)});
  } else if (findings.empty()) {
    findings.push_back(or_remedy(*inventory.fault, "check dmesg"));
  }
  for (const Problem& problem : inventory.problems) findings.push_back(or_remedy(problem, "check dmesg"));
  return findings;
}

// The paths of the required nodes that satisfy `predicate`, in short form. Empty if there are none.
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

bool is_for_root_alone(const Node& node) {
  return !node.host_path.empty() && node.host_uid == 0 && !node.is_open_to_all() &&
         (node.host_gid == 0 || !node.is_open_to_group());
}

Problems libraries_of(const Survey& survey, const SettingsFile& file) {
  const Vendor& vendor = *survey.vendor;
  Problems problems;
  try {
    // check_settings reports the file's own errors.
    const HostPlan found = plan_for_host(vendor, {.settings = file.settings});
    if (found.plan.devices.empty()) return {};
    for (const Problem& problem : found.driver_problems)
      problems.push_back(or_remedy(problem, "reinstall the driver"));
  } catch (const Error& error) {
    return {or_remedy(error.problem(), "reinstall the driver")};
  }
  if (const auto check = tools_of(vendor).check_management_library) append(problems, check());
  if (!problems.empty()) return problems;
  const std::string& version = survey.inventory.driver_version;
  return {{Severity::note, fmt::format("{}: {}", vendor.title,
                                       version.empty() ? "they are there, with no version to check"
                                                       : "they match the kernel module, " + version)}};
}

std::string any_vendors_title() {
  Strings titles;
  for (const Vendor& vendor : vendors()) titles.emplace_back(vendor.title);
  return join({titles.begin(), titles.end() - 1}, ", ") + " or " + titles.back();
}

}  // namespace

Problems check_drivers(const HostFacts& host) {
  if (host.surveys.empty()) {
    return {{Severity::warning, "the PCI bus has no " + any_vendors_title() + " accelerator",
             "in a virtual machine, pass one through; otherwise see whether lspci shows it"}};
  }
  Problems findings;
  const bool some_work =
      has(host.in_use(), [](const Survey& survey) { return has_accelerator(survey.inventory.devices); });
  for (const Survey& survey : host.surveys) append(findings, driver_of(survey, some_work));
  return findings;
}

Problems check_nodes(const HostFacts& host) {
  Problems findings;
  std::size_t total = 0;
  for (const Survey& survey : host.in_use()) {
    total += survey.nodes().size();
    for (const Device& device : survey.inventory.devices) {
      if (device.fault)
        findings.push_back(
            device.fault->with_prefix(fmt::format("{} {}: ", survey.vendor->title, device.index)));
    }
    const HostFacts one_vendor{.surveys{survey}};
    const std::string unmade =
        needed_nodes(one_vendor, [](const Node& node) { return node.host_path.empty(); });
    if (unmade.empty()) continue;
    findings.push_back(
        Problem::warning("nothing has made {} yet, which rootless containers and Apptainer need", unmade)
            .with_remedy("{} as root at every boot", survey.vendor->how_to_create_nodes));
  }
  if (findings.empty() && total > 0)
    findings.push_back({Severity::note, counted(total, "node") + ", none missing"});
  return findings;
}

Problems check_permissions(const HostFacts& host) {
  Problems findings;
  const auto warn = [&](const std::string& nodes, const std::string& trouble, const std::string& remedy) {
    if (!nodes.empty()) findings.push_back({Severity::warning, trouble + " " + nodes, remedy});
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
      needed_nodes(host, [](const Node& node) { return !node.host_path.empty() && !node.is_open_to_all(); });
  return {{Severity::note, for_group.empty() ? "every user may open the nodes"
                                             : "rootless users must be in the group that owns " + for_group}};
}

Problems check_daemons(const HostFacts& host) {
  Problems findings;
  for (const Survey& survey : host.in_use()) {
    if (const auto check = tools_of(*survey.vendor).check_daemons) append(findings, check());
  }
  return findings;
}

// The other vendors' libraries come with the image.
Problems check_libraries(const HostFacts& host) {
  Problems findings;
  for (const Survey& survey : host.in_use()) {
    if (survey.vendor->driver_comes_from_host) append(findings, libraries_of(survey, host.file));
  }
  return findings;
}

}  // namespace accel::ctk
