#include "scheduler/kubernetes.hpp"

#include <fmt/format.h>

#include <set>

#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

constexpr const char* kStateDirectory = "/var/lib/accel-container-runtime";

std::string owner_mark(const Vendor& vendor) {
  return fmt::format("{}/{}-is-scheduled", kStateDirectory, vendor.name);
}

std::string tidy_path(const std::string& path) { return "/" + join(split(path, "/"), "/"); }

std::string record_path(const Settings& settings) {
  return settings.kubelet_directory + "/device-plugins/kubelet_internal_checkpoint";
}

std::optional<KubeletRecord> read_record(const Settings& settings, const Pod& pod, std::string& failure) try {
  if (const auto text = read_if_present(record_path(settings))) return parse_kubelet_record(*text, pod);
  // kubelet makes the directory when it starts, and the file when the first plugin registers.
  return exists(parent_path(record_path(settings))) ? std::optional(KubeletRecord{}) : std::nullopt;
} catch (const SystemError& error) {
  if (error.code == EFBIG) failure = error.what();
  return std::nullopt;
}

// kubelet's --root-dir moves the registry, but not device-plugins/. The pod's own files show where it went,
// and a forged answer could only take devices away.
Strings read_registry(const Settings& settings, const Container& container, const Pod& pod) {
  std::set<std::string> roots{settings.kubelet_directory};
  for (const Volume& volume : container.volumes) {
    const std::size_t end = volume.source.find("/pods/" + pod.uid + "/");
    if (end != std::string::npos) roots.insert(volume.source.substr(0, end));
  }
  Strings sockets;
  for (const std::string& root : roots) append(sockets, list_directory(root + "/plugins_registry"));
  return sockets;
}

void add_entry(const Vendor& vendor, const KubeletRecord::Entry& entry, Allocation& allocation) {
  append(allocation.ids, entry.ids);
  append(allocation.variables.entries, entry.answer.variables.entries);
  // NVIDIA's network cards share its GPUs' resource prefix.
  for (const std::string& path : entry.answer.node_paths) {
    if (starts_with_any(path, vendor.node_prefixes)) allocation.node_paths.push_back(path);
  }
  // A plugin that asks by mounts names its IMEX channels that way too.
  Strings channels;
  for (const std::string& path : entry.answer.mount_points) {
    if (parent_path(path) == fmt::format("{}/imex", vendor.request_mount_directory)) {
      channels.push_back(file_name(path));
    }
  }
  if (!channels.empty()) allocation.variables.add(vendor.request_mount_switch, join(channels, ","));
}

}  // namespace

Kubelet::Kubelet(const Settings& settings, const Container& container, const Pod& pod)
    : settings_(settings),
      container_(container),
      pod_(pod),
      record_(read_record(settings, pod, size_failure_)),
      registry_(read_registry(settings, container, pod)) {}

bool Kubelet::is_registered(const Vendor& vendor) const {
  const auto is_plugin = [&](const std::string& resource) {
    return resource.starts_with(vendor.resource_prefix);
  };
  const auto is_driver = [&](const std::string& socket) { return socket.starts_with(vendor.dra_driver); };
  return (record_ && has(record_->resources, is_plugin)) || has(registry_, is_driver);
}

// Empty where the variable counts.
std::string Kubelet::why_binding(const Vendor& vendor) const {
  const std::string setting =
      fmt::format("the setting kubernetes.policy is \"{}\"", settings_.kubernetes_policy);
  const std::string remedy =
      fmt::format("ask for a {}* resource in resources.limits", vendor.resource_prefix);
  if (settings_.kubernetes_policy == "allocations") return fmt::format("{}; {}", setting, remedy);
  if (is_registered(vendor)) {
    return fmt::format("kubelet hands out this node's {} devices and {}; {}", vendor.title, setting, remedy);
  }
  if (!size_failure_.empty()) return fmt::format("{}, and {}", size_failure_, setting);
  if (!record_) {
    return fmt::format("{} cannot be read and {}; check the setting kubernetes.kubelet_directory",
                       record_path(settings_), setting);
  }
  if (!exists(owner_mark(vendor))) return {};
  return fmt::format(
      "a device plugin has owned this node's {} devices and {}; {}, or remove {} if it is gone for good",
      vendor.title, setting, remedy, owner_mark(vendor));
}

// Each of these could take any device without our help, or the administrator has said so.
bool Kubelet::is_trusted() const {
  if (container_.is_administrator() || contains(settings_.trusted_namespaces, pod_.name_space)) return true;
  const std::string directory = tidy_path(settings_.kubelet_directory);
  Strings homes;
  for (const std::string& root : {directory, real_path(directory).value_or(directory)}) {
    append(homes, {root + "/device-plugins", root + "/pod-resources"});
  }
  // Not just anything in there: some plugins keep files beside their socket and mount them into jobs.
  return has(container_.volumes, [&](const Volume& volume) {
    const std::string source = tidy_path(volume.source);
    return contains(homes, file_name(source) == "kubelet.sock" ? parent_path(source) : source);
  });
}

Allocation Kubelet::allocation(const Vendor& vendor) const {
  Allocation allocation{.why_binding = why_binding(vendor),
                        .origin = "kubelet's allocation",
                        .is_scheduled = true,
                        .only_observes = is_trusted()};
  if (!allocation.why_binding.empty() && !allocation.only_observes) {
    allocation.rule =
        settings_.kubernetes_policy == "warn" ? Allocation::Rule::should_bind : Allocation::Rule::binds;
  }
  allocation.add_listed(container_.listed_nodes, vendor.node_prefixes);
  if (!record_) return allocation;
  for (const KubeletRecord::Entry& entry : record_->entries) {
    if (entry.resource.starts_with(vendor.resource_prefix)) add_entry(vendor, entry, allocation);
  }
  return allocation;
}

void Kubelet::remember_owner(const Vendor& vendor) const {
  if (!is_registered(vendor) || exists(owner_mark(vendor))) return;
  // A failure is no reason to stop the pod: kubelet's record still guards it, and the next start tries again.
  ::mkdir(kStateDirectory, 0755);
  ::mknod(owner_mark(vendor).c_str(), S_IFREG | 0644, 0);
}

}  // namespace accel
