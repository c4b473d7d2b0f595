#include "ctk/cdi.hpp"

#include <filesystem>

#include "app/report.hpp"
#include "app/spec_hooks.hpp"
#include "app/vendors.hpp"
#include "apply/cdi_output.hpp"
#include "ctk/terminal.hpp"
#include "model/refusal.hpp"
#include "plan/request.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"
#include "sys/replace.hpp"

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

std::vector<Stack> default_stacks(const Vendor& vendor, const Settings& settings, const Inventory& inventory,
                                  Strings& warnings) {
  Plan plan;
  const Grant grant{.driver_capabilities =
                        read_driver_capabilities(vendor, settings.*vendor.settings, {}, plan.warnings)};
  vendor.add_needs({settings, Container{}, inventory, grant}, plan);
  append(warnings, plan.warnings);
  return plan.steps.stacks;
}

// In JSON and YAML alike, the kind is the word after "kind".
bool is_of_kind(const std::string& text, std::string_view kind) {
  const Strings words = split(text, " \t\r\n\"':,{}");
  const std::array<std::string_view, 2> wanted{"kind", kind};
  return std::search(words.begin(), words.end(), wanted.begin(), wanted.end()) != words.end();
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

Strings rival_cdi_files(const Vendor& vendor, std::string_view directory) {
  Strings paths;
  for (const std::string& name : list_directory(std::string(directory))) {
    const std::string path = fmt::format("{}/{}", directory, name);
    const bool is_read = name.ends_with(".json") || name.ends_with(".yaml");
    if (is_read && name != cdi_file_name(vendor) && is_of_kind(read_attribute(path), vendor.cdi_kind))
      paths.push_back(path);
  }
  return paths;
}

std::optional<std::string> current_cdi_text(const Vendor& vendor, const SettingsFile& file,
                                            Strings& warnings) {
  const Settings& settings = file.settings;
  if (!(settings.*vendor.settings).enabled) return std::nullopt;
  const Inventory inventory = vendor.discover(settings, "", Names::all);
  if (inventory.state == Inventory::State::unusable) throw Refusal("{}", inventory.fault);
  append(warnings, inventory.warnings);
  if (has(inventory.devices, [](const Device& device) { return contains(device.index, '?'); })) {
    warnings.emplace_back(
        "the CDI file lacks the names of MIG slices, because NVML did not report them; run this again when "
        "nvidia-smi works");
  }
  const std::vector<CdiDevice> devices = name_devices(vendor, inventory);
  if (devices.empty()) return std::nullopt;
  return cdi_text({.kind = std::string(vendor.cdi_kind),
                   .devices = devices,
                   .control_nodes = inventory.control_nodes,
                   .stacks = default_stacks(vendor, settings, inventory, warnings),
                   .request_variable = std::string(vendor.devices_variable),
                   .hook_path = sibling_program(kHookProgram),
                   .hook_argument = fmt::format("{}{}", kCdiFlag, vendor.name)});
}

void generate_cdi(const std::string& directory, bool defers) {
  const SettingsFile file = load_settings();
  file.require_valid();
  Strings failures;
  bool found_any = false;
  for (const Vendor& vendor : vendors()) {
    const std::string path = directory + "/" + cdi_file_name(vendor);
    std::optional<std::string> text;
    try {
      Strings warnings;
      text = current_cdi_text(vendor, file, warnings);
      report_warnings("accel-ctk", warnings);
    } catch (const Refusal& refusal) {
      failures.emplace_back(refusal.what());  // One vendor's broken driver must not leave the others stale.
    }
    found_any = found_any || text;
    Strings rivals = rival_cdi_files(vendor, directory);
    for (const std::string_view other : kCdiDirectories) {
      if (defers) append(rivals, rival_cdi_files(vendor, other));
    }
    if (text && !rivals.empty()) {
      print(printable(fmt::format("Skipped {}, which {} defines", vendor.cdi_kind, rivals.front())) + "\n");
    }
    if (text && rivals.empty()) {
      make_directory(directory);
      // A path unit runs us whenever this directory changes, so a file that is right must not be touched.
      if (read_if_present(path) != text) save_file(path, *text, path);
      print(fmt::format("Wrote {} ({})\n", printable(path), vendor.cdi_kind));
    } else if (remove_if_present(path)) {
      print(fmt::format("Removed {}\n", printable(path)));
    }
  }
  if (!failures.empty()) throw Refusal("{}", join(failures, "; "));
  if (!found_any) print("No accelerators found.\n");
}

}  // namespace accel::ctk
