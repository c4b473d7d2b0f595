#include "app/settings_keys.hpp"

#include "app/vendors.hpp"
#include "sys/privilege.hpp"

namespace accel {
namespace {

using Accepted = std::optional<std::string>;

TextRule any_text() {
  return {"text in quotes", [](const std::string& text) -> Accepted { return text; }};
}

TextRule one_of(const Strings& words) {
  return {"one of \"" + join(words, "\", \"") + "\"", [words](const std::string& text) -> Accepted {
            const std::string word = lower(trim(text));
            return contains(words, word) ? Accepted(word) : std::nullopt;
          }};
}

Accepted accept_absolute_path(const std::string& text) {
  if (!trim(text).starts_with('/')) return std::nullopt;
  return "/" + join(split(text, "/"), "/");
}

TextRule absolute_path() { return {"an absolute path in quotes", accept_absolute_path}; }

TextRule optional_path() {
  return {"an absolute path in quotes, or \"\"",
          [](const std::string& text) { return text.empty() ? Accepted("") : accept_absolute_path(text); }};
}

TextRule program() {
  return {"a program's name or absolute path in quotes", [](const std::string& text) {
            const bool is_name = !text.empty() && text.find('/') == std::string::npos;
            return is_name ? Accepted(trim(text)) : accept_absolute_path(text);
          }};
}

TextRule capability() {
  return {"a Linux capability such as \"CAP_SYS_NICE\"", [](const std::string& text) {
            const std::string name = canonical_capability(std::string(trim(text)));
            return name.empty() ? std::nullopt : Accepted(name);
          }};
}

void add_vendor_keys(const Vendor& vendor, VendorSettings& settings, std::vector<SettingKey>& keys) {
  const auto add = [&](const char* name, decltype(SettingKey::target) target, const TextRule& rule = {}) {
    keys.push_back({std::string(vendor.name) + "." + name, target, rule});
  };
  const TextRule driver_capability =
      one_of({vendor.driver_capabilities.begin(), vendor.driver_capabilities.end()});
  add("enabled", &settings.enabled);
  add("default_request", &settings.default_request, any_text());
  add("unprivileged_variables", &settings.unprivileged_variables);
  if (!vendor.request_mount_directory.empty()) add("volume_mount_requests", &settings.volume_mount_requests);
  add("swarm_resources", &settings.swarm_resources, any_text());
  add("device_nodes", &settings.device_nodes);
  add("capabilities", &settings.capabilities, capability());
  add("driver_capabilities", &settings.driver_capabilities, driver_capability);
  add("allowed_driver_capabilities", &settings.allowed_driver_capabilities, driver_capability);
  add("driver_root", &settings.driver_root, absolute_path());
  add("device_root", &settings.device_root, absolute_path());
}

}  // namespace

std::vector<SettingKey> setting_keys(Settings& settings) {
  std::vector<SettingKey> keys{
      {"runtimes", &settings.runtimes, program()},
      {"shm.grow", &settings.grow_shm},
      {"shm.size", &settings.shm_size},
      {"shm.maximum", &settings.shm_maximum},
      {"process.numa_syscalls", &settings.numa_syscalls},
      {"process.raise_memlock", &settings.raise_memlock},
      {"hook.edit_cgroups", &settings.hook_edits_cgroups},
      {"kubernetes.policy", &settings.kubernetes_policy, one_of({"auto", "allocations", "warn"})},
      {"kubernetes.kubelet_directory", &settings.kubelet_directory, absolute_path()},
      {"kubernetes.trusted_namespaces", &settings.trusted_namespaces, any_text()},
      {"gaudi.uverbs", &settings.gaudi_uverbs},
      {"gaudi.scale_out_ports", &settings.gaudi_scale_out_ports},
      {"gaudi.network_file", &settings.gaudi_network_file, optional_path()},
      {"nvidia.display_nodes", &settings.nvidia_display_nodes},
      {"nvidia.mps_directory", &settings.nvidia_mps_directory, optional_path()},
      {"nvidia.unmet_requirements", &settings.nvidia_unmet_requirements,
       one_of({"warn", "refuse", "ignore"})},
      {"nvidia.forward_compatibility", &settings.nvidia_forward_compatibility},
      {"nvidia.extras", &settings.nvidia_extras, one_of(Settings{}.nvidia_extras)},
  };
  for (const Vendor& vendor : vendors()) add_vendor_keys(vendor, settings.*vendor.settings, keys);
  return keys;
}

}  // namespace accel
