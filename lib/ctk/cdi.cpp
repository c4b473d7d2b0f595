#include "ctk/cdi.hpp"

#include <filesystem>

#include "app/spec_hooks.hpp"
#include "app/vendors.hpp"
#include "apply/cdi_output.hpp"
#include "ctk/terminal.hpp"
#include "model/refusal.hpp"
#include "plan/request.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel::ctk {
namespace {

std::vector<CdiDevice> name_devices(const Vendor& vendor, const Inventory& inventory) {
  std::vector<CdiDevice> devices;
  CdiDevice all{.names{"all"}};
  for (const Device& device : inventory.devices) {
    if (!device.fault.empty()) continue;
    append(all.nodes, device.nodes);
    // A GPU that is cut into MIG slices cannot compute as a whole.
    const auto is_its_slice = [&](const Device& other) {
      return other.is_slice && other.pci_address == device.pci_address;
    };
    if (!device.is_slice && has(inventory.devices, is_its_slice)) continue;
    Strings names = contains(device.index, '?') ? Strings{} : Strings{device.index};
    if (vendor.cdi_names != nullptr) append(names, vendor.cdi_names(device));
    devices.push_back({names, device.nodes});
  }
  if (!all.nodes.empty()) devices.push_back(all);
  return devices;
}

std::vector<Stack> default_stacks(const Vendor& vendor, const Settings& settings,
                                  const Inventory& inventory) {
  Plan plan;
  const Grant grant{.driver_capabilities =
                        read_driver_capabilities(vendor, settings.*vendor.settings, {}, plan.warnings)};
  vendor.add_needs({settings, Container{}, inventory, grant}, plan);
  return plan.steps.stacks;
}

void make_directory(const std::string& path) {
  ::umask(022);  // Rootless engines read it too.
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  if (failure) throw SystemError("create " + path, failure.value());
}

bool remove_if_present(const std::string& path) {
  return exists(path) && check(::unlink(path.c_str()), "remove", path) == 0;
}

}  // namespace

std::string cdi_file_name(const Vendor& vendor) { return fmt::format("accel-{}.json", vendor.name); }

std::optional<std::string> current_cdi_text(const Vendor& vendor, const SettingsFile& file) {
  const Settings& settings = file.settings;
  if (!(settings.*vendor.settings).enabled) return std::nullopt;
  const Inventory inventory = vendor.discover(settings, "", Names::all);
  if (inventory.state == Inventory::State::unusable) throw Refusal("{}", inventory.fault);
  const std::vector<CdiDevice> devices = name_devices(vendor, inventory);
  if (devices.empty()) return std::nullopt;
  return cdi_text({.kind = std::string(vendor.cdi_kind),
                   .devices = devices,
                   .control_nodes = inventory.control_nodes,
                   .stacks = default_stacks(vendor, settings, inventory),
                   .request_variable = std::string(vendor.devices_variable),
                   .hook_path = sibling_program(kHookProgram),
                   .hook_argument = fmt::format("{}{}", kCdiFlag, vendor.name)});
}

void generate_cdi(const std::string& directory) {
  const SettingsFile file = load_settings();
  file.require_valid();
  Strings failures;
  bool wrote_any = false;
  for (const Vendor& vendor : vendors()) {
    const std::string path = directory + "/" + cdi_file_name(vendor);
    std::optional<std::string> text;
    try {
      text = current_cdi_text(vendor, file);
    } catch (const Refusal& refusal) {
      failures.emplace_back(refusal.what());  // One vendor's broken driver must not leave the others stale.
    }
    if (text) {
      make_directory(directory);
      replace_file(path, *text);
      print(fmt::format("Wrote {} ({})\n", path, vendor.cdi_kind));
      wrote_any = true;
    } else if (remove_if_present(path)) {
      print(fmt::format("Removed {}\n", path));
    }
  }
  if (!failures.empty()) throw Refusal("{}", join(failures, "; "));
  if (!wrote_any) print("No accelerators found.\n");
}

}  // namespace accel::ctk
