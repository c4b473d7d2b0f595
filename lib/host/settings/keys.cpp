#include "host/settings/keys.hpp"

#include "sys/privilege.hpp"

namespace accel {
namespace {

TextRule program() {
  return {"a program's name or absolute path in quotes", [](const std::string& text) {
            const bool is_name = !text.empty() && text.find('/') == std::string::npos;
            return is_name ? std::optional(std::string(trim(text))) : absolute_path().accept(text);
          }};
}

TextRule capability() {
  return {"a Linux capability such as \"CAP_SYS_NICE\"", [](const std::string& text) {
            const std::string name = canonical_capability(std::string(trim(text)));
            return name.empty() ? std::nullopt : std::optional(name);
          }};
}

// An index would move to another device when this one fails for good.
TextRule lasting_name() {
  return {"a device's id or PCI address in quotes, not its index", [](const std::string& text) {
            const std::string name(trim(text));
            const bool is_index =
                name.size() <= 8 && name.find_first_not_of("0123456789:-,") == std::string::npos;
            return is_index ? std::nullopt : std::optional(name);
          }};
}

void add_vendor_keys(const Vendor& vendor, VendorSettings& settings, std::vector<SettingKey>& keys) {
  const auto add = [&](const std::string& name, decltype(SettingKey::target) target,
                       const TextRule& rule = {}) {
    keys.push_back({std::string(vendor.name) + "." + name, target, rule});
  };
  const TextRule driver_capability =
      one_of({vendor.driver_capabilities.begin(), vendor.driver_capabilities.end()});
  add("enabled", &settings.enabled);
  add("refusal", &settings.refusal, any_text());
  add("default_request", &settings.default_request, any_text());
  add("unprivileged_variables", &settings.unprivileged_variables);
  if (!vendor.request_mount_directory.empty()) add("volume_mount_requests", &settings.volume_mount_requests);
  add("swarm_resources", &settings.swarm_resources, any_text());
  add("max_devices", &settings.max_devices);
  add("max_devices_per_user", &settings.max_devices_per_user);
  add("exclude", &settings.exclude, lasting_name());
  add("keep_for_named", &settings.keep_for_named, any_text());
  add("device_nodes", &settings.device_nodes);
  add("capabilities", &settings.capabilities, capability());
  add("max_device_memory", &settings.max_device_memory);
  add("device_root", &settings.device_root, absolute_path());
  if (vendor.driver_capabilities.empty()) return;  // None of its files come from the host.
  add("driver_capabilities", &settings.driver_capabilities, driver_capability);
  add("allowed_driver_capabilities", &settings.allowed_driver_capabilities, driver_capability);
  add("driver_root", &settings.driver_root, absolute_path());
  add("library_directories", &settings.library_directories, absolute_path());
  add("tool_directories", &settings.tool_directories, absolute_path());
  Strings permissions;
  for (const SwitchInfo& each : vendor.switches) {
    for (const std::string_view word : {each.permission, each.permission_to_create}) {
      if (!word.empty() && !contains(permissions, word)) permissions.emplace_back(word);
    }
  }
  if (!permissions.empty()) add("extras", &settings.extras, one_of(permissions));
  for (const OwnSetting& own : vendor.own_settings) {
    std::visit([&](auto& value) { add(own.key, &value, own.rule); }, settings.own.at(own.key));
  }
}

}  // namespace

std::string allowed_values(const SettingKey& key) {
  if (std::holds_alternative<std::uint64_t*>(key.target)) return "a whole number from 0, without quotes";
  if (std::holds_alternative<bool*>(key.target)) return "true or false";
  if (std::holds_alternative<Size*>(key.target)) return std::string(kSizeSpellings) + ", in quotes";
  if (key.name == "runtimes") return "a list in [] of at least one, each " + key.rule.description;
  if (std::holds_alternative<Strings*>(key.target)) return "a list in [], each " + key.rule.description;
  return key.rule.description;
}

std::vector<SettingKey> setting_keys(Settings& settings, const Vendors& vendors) {
  std::vector<SettingKey> keys{
      {"runtimes", &settings.runtimes, program()},
      {"shm.grow", &settings.grow_shm},
      {"shm.size", &settings.shm_size},
      {"shm.maximum", &settings.shm_maximum},
      {"shm.huge_pages", &settings.shm_huge_pages},
      {"shm.huge_pages_by_default", &settings.shm_huge_pages_by_default},
      {"shm.scale_by_devices", &settings.shm_scales_by_devices},
      {"rdma.default_request", &settings.rdma_default, any_text()},
      {"rdma.allow_requests", &settings.rdma_allows_requests},
      {"rdma.allow_pod_requests", &settings.rdma_allows_pod_requests},
      {"numa.default_request", &settings.numa_default, one_of({"none", "local"})},
      {"sharing.policy", &settings.sharing_policy, one_of({"shared", "warn", "exclusive"})},
      {"process.numa_syscalls", &settings.numa_syscalls},
      {"process.raise_memlock", &settings.raise_memlock},
      {"hook.edit_cgroups", &settings.hook_edits_cgroups},
      {"kubernetes.policy", &settings.kubernetes_policy, one_of({"auto", "allocations", "warn"})},
      {"kubernetes.kubelet_directory", &settings.kubelet_directory, absolute_path()},
      {"kubernetes.trusted_namespaces", &settings.trusted_namespaces, any_text()},
      {"kubernetes.reservation_namespaces", &settings.reservation_namespaces, any_text()},
  };
  for (const Vendor& vendor : vendors) add_vendor_keys(vendor, settings.vendors.at(vendor.name), keys);
  return keys;
}

}  // namespace accel
