#include "plan/kubernetes.hpp"

namespace accel {
namespace {

void add_entry(const VendorInfo& vendor, const KubeletRecord::Entry& entry, Allocation& allocation) {
  for (const std::string& id : entry.ids) allocation.ids.push_back({DeviceName::Kind::id, id});
  append(allocation.variables.entries, entry.answer.variables.entries);
  // A vendor's network cards can share its accelerators' resource prefix.
  for (const std::string& path : entry.answer.node_paths) {
    if (starts_with_any(path, vendor.node_prefixes)) allocation.node_paths.push_back(path);
  }
  Strings switch_values;
  for (const std::string& path : entry.answer.mount_points) {
    if (parent_path(path) == vendor.switch_mount_directory) switch_values.push_back(file_name(path));
  }
  if (!switch_values.empty()) allocation.variables.add(vendor.mounted_switch, join(switch_values, ","));
}

// Empty where the container's own variable counts.
std::optional<Problem> why_enforced(const VendorInfo& vendor, const KubeletFacts& kubelet,
                                    const Settings& settings) {
  const std::string setting =
      fmt::format("the setting kubernetes.policy is \"{}\"", settings.kubernetes_policy);
  const std::string remedy =
      fmt::format("ask for a {}* resource in resources.limits", vendor.resource_prefix);
  if (settings.kubernetes_policy == "allocations") return Problem{Severity::warning, setting, remedy};
  if (kubelet_schedules(vendor, kubelet)) {
    return Problem::warning("kubelet hands out this node's {} devices and {}", vendor.title, setting)
        .with_remedy("{}", remedy);
  }
  if (!kubelet.record) return kubelet.why_unreadable.with_suffix(" and " + setting);
  const auto marker = kubelet.marker_files.find(std::string(vendor.name));
  if (marker == kubelet.marker_files.end()) return std::nullopt;
  return Problem::warning("a device plugin has owned this node's {} devices and {}", vendor.title, setting)
      .with_remedy("{}, or remove {} if it is gone for good", remedy, marker->second);
}

// Each of these pods could take any device without our help, or the administrator has said that it may.
bool is_trusted(const Facts& facts) {
  const Container& container = facts.container;
  if (container.is_hosts_administrator() ||
      contains(facts.file.settings.trusted_namespaces, container.pod->name_space))
    return true;
  // Only the directory or the socket itself: some plugins keep files beside their socket and mount them into
  // jobs.
  return has(container.volumes, [&](const Volume& volume) {
    const std::string source = "/" + join(split(volume.source, "/"), "/");
    return contains(facts.kubelet->socket_directories,
                    file_name(source) == "kubelet.sock" ? parent_path(source) : source);
  });
}

}  // namespace

bool kubelet_schedules(const VendorInfo& vendor, const KubeletFacts& kubelet) {
  const auto is_plugin = [&](const std::string& resource) {
    return resource.starts_with(vendor.resource_prefix);
  };
  const auto is_driver = [&](const std::string& socket) { return socket.starts_with(vendor.dra_driver); };
  return (kubelet.record && has(kubelet.record->resources, is_plugin)) ||
         has(kubelet.plugin_sockets, is_driver);
}

Allocation kubelets_allocation(const VendorInfo& vendor, const Facts& facts) {
  using Enforcement = Allocation::Enforcement;
  const KubeletFacts& kubelet = *facts.kubelet;
  const Settings& settings = facts.file.settings;
  Allocation allocation{
      .origin = "kubelet's allocation", .is_scheduled = true, .only_observes = is_trusted(facts)};
  const auto why = why_enforced(vendor, kubelet, settings);
  allocation.is_managed = why.has_value();
  if (why && !allocation.only_observes) {
    allocation.enforcement = settings.kubernetes_policy == "warn" ? Enforcement::warn : Enforcement::enforce;
    allocation.why_enforced = *why;
  }
  if (!kubelet.record) return allocation;
  for (const KubeletRecord::Entry& entry : kubelet.record->entries) {
    if (entry.resource.starts_with(vendor.resource_prefix)) add_entry(vendor, entry, allocation);
  }
  return allocation;
}

}  // namespace accel
