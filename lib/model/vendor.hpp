#pragma once

#include <string_view>
#include <vector>

#include "model/inventory.hpp"
#include "model/settings.hpp"
#include "model/text_rule.hpp"

namespace accel {

// A key of the settings file that only one vendor's table has.
struct OwnSetting {
  std::string key;
  SettingValue default_value;
  TextRule rule;
};

// A variable that asks for nodes or files besides the devices.
struct SwitchInfo {
  enum class Form { enabled, all, list };
  std::string_view variable;
  std::string_view name;
  Form form = Form::enabled;
  std::string_view permission;            // The word that the setting `extras` must have.
  std::string_view permission_to_create;  // The same for nodes that the host has not made.
  std::string_view mount_directory;       // A mount of /dev/null on DIRECTORY/VALUE sets it too.
  bool needs_administrator = false;
  bool asks_for_adapters = false;  // It means the same as ACCEL_RDMA=all.
};

// The variables in which images state what they need from the driver.
struct RequirementVariables {
  std::string_view prefix;
  std::string_view main;          // If an image lacks this one, ...
  std::string_view version;       // ... the first two numbers of this one ...
  std::string_view version_term;  // ... follow this text in its place.
  std::string_view off;
  std::string_view optional_files;  // It has the prefix, but states no requirement.
  std::string_view optional_files_word;
};

// How vendors differ, as plain data. host/vendor.hpp adds the functions that read the host.
struct VendorInfo {
  using Words = std::vector<std::string_view>;

  std::string_view name;   // In settings and output.
  std::string_view title;  // In sentences.
  std::string_view pci_vendor_id;
  Words pci_classes{"0x03", "0x12"};  // Display controllers and processing accelerators.
  std::string_view kernel_module;
  Words modules_to_load;  // For `create-nodes --load-modules`, where nothing else loads them.
  VendorSettings default_settings;
  std::vector<OwnSetting> own_settings;

  // How a container asks.
  std::string_view devices_variable;  // Without one, only the neutral variable asks for its devices.
  std::string_view modules_variable;
  std::string_view own_module_variable;  // A rank's one module. It outranks the list.
  std::string_view pci_variable;
  std::string_view capabilities_variable;
  Words driver_capabilities;  // The parts of the user-space driver that the last variable can name.
  std::vector<SwitchInfo> switches;
  RequirementVariables requirements;
  std::string_view memory_limit_variable;  // Both are in MiB.
  std::string_view memory_request_variable;
  std::string_view request_mount_directory;  // A mount of /dev/null on DIRECTORY/ID asks for a device.
  Words swarm_id_prefixes;  // In lower case. Any Swarm resource whose ids start like this is the vendor's.
  bool is_named_by_gpus_flag = false;  // `docker run --gpus` sets its variable and runs its first hook.

  // Its libraries must match the kernel module, so images have none and `none` is a request for them.
  bool driver_comes_from_host = false;
  // Its libraries count only the devices that the caller's cgroup allows.
  bool indices_skip_denied = false;
  Words index_variables;      // Slurm sets them, and its libraries read them.
  Words selection_variables;  // With these its libraries choose among the devices that a process has.
  std::string_view steering_variable;  // The one of those that takes Device::steering_name.
  bool serves_one_process = false;     // A second process cannot open a device.
  std::string_view slurm_autodetect;  // The value of AutoDetect with which Slurm counts its devices as we do.
  std::string_view slurm_autodetect_by_name;  // The one with which it sorts them by their files' names.
  std::string_view slurm_flag;  // In gres.conf, it makes Slurm set the first of `index_variables`.

  // Its names elsewhere.
  std::string_view runtime_name;  // As in `docker run --runtime=NAME`.
  std::string_view cdi_kind;
  std::string_view resource_prefix;  // Of its Kubernetes device plugin's resources.
  Words other_resource_prefixes;     // Of other projects' plugins for its devices.
  std::string_view dra_driver;
  Words id_prefixes;
  Words node_prefixes;
  Words drm_drivers;        // Vendors share /dev/dri, so there a node is its own only under one of these.
  Words hook_names;         // The vendor's own OCI hooks, whose job we take over.
  Words cdi_hook_programs;  // What the vendor's own CDI files call.
  Words apptainer_flags;    // Apptainer's own support for it, without the dashes. The main flag is first.
  bool apptainer_binds_libraries = true;  // Otherwise that flag gives only devices.
  std::string_view how_to_create_nodes;   // For a driver that makes none itself.
};
// It asks for any vendor's devices.
inline constexpr std::string_view kNeutralVariable = "ACCEL_VISIBLE_DEVICES";

// For messages: the variable that makes this request of the vendor.
inline std::string spell_request(const VendorInfo& vendor, const std::string& value) {
  if (!vendor.devices_variable.empty()) return fmt::format("{}={}", vendor.devices_variable, value);
  return fmt::format("{}={}={}", kNeutralVariable, vendor.cdi_kind, value);
}

// A DRM node whose driver is unknown may be a partition's, whose parent is no PCI device.
inline bool is_vendors_node(const VendorInfo& vendor, const Node& node) {
  return starts_with_any(node.path, vendor.node_prefixes) &&
         (!node.path.starts_with("/dev/dri/") || contains(vendor.drm_drivers, node.driver));
}

using VendorInfos = std::vector<const VendorInfo*>;

}  // namespace accel
