#include "plan/choose/kubernetes.hpp"

#include "plan/request.hpp"

namespace accel {
namespace {

using Entry = KubeletRecord::Entry;

bool is_vendors_resource(const VendorInfo& vendor, const std::string& resource) {
  return resource.starts_with(vendor.resource_prefix) ||
         starts_with_any(resource, vendor.other_resource_prefixes);
}

// Other ids are serial numbers and the like, and their plugins name the nodes as well.
void add_known_ids(const VendorInfo& vendor, const Strings& ids, std::vector<DeviceName>& names) {
  for (const std::string& id : ids) {
    if (starts_with_any(id, vendor.id_prefixes)) names.push_back({DeviceName::Kind::id, id});
  }
}

Strings cdi_devices_in(const VendorInfo& vendor, const PluginAnswer& answer) {
  Strings devices;
  for (const std::string& name : answer.cdi_names) {
    const std::size_t equals = name.find('=');
    if (name.substr(0, equals).ends_with(vendor.cdi_kind)) devices.push_back(name.substr(equals + 1));
  }
  return devices;
}

// Says whether the answer names devices of the vendor's.
bool add_answer(const VendorInfo& vendor, const Entry& entry, Allocation& allocation) {
  const PluginAnswer& answer = entry.answer;
  const auto [request, switches] = read_plugin_request(answer, vendor);
  const Strings cdi_devices = cdi_devices_in(vendor, answer);
  const bool names_devices =
      request.kind == Request::Kind::all || !request.names.empty() || !cdi_devices.empty();
  if (!names_devices && !is_vendors_resource(vendor, entry.resource)) return false;

  allocation.is_exclusive = true;
  append(allocation.switches, switches);
  append(allocation.mount_points, answer.mount_points);
  // A vendor's network cards can share its accelerators' resource prefix.
  Strings paths = answer.node_paths;
  std::erase_if(paths, [&](const std::string& path) { return !starts_with_any(path, vendor.node_prefixes); });
  append(allocation.node_paths, paths);
  // Nodes are exact, while a plugin may count devices in an order of its own.
  for (const DeviceName& name : request.names) {
    if (paths.empty() || starts_with_any(name.text, vendor.id_prefixes) || contains(name.text, ':'))
      allocation.names.push_back(name);
  }
  allocation.is_every_device |= request.kind == Request::Kind::all && paths.empty();
  // The nodes that CDI has put in the spec say the same without the driver's help.
  if (allocation.node_numbers.empty()) add_known_ids(vendor, cdi_devices, allocation.names);
  return names_devices;
}

// Plugins that share GPUs advertise made-up ids, and only their answer names the real GPU.
void add_entries(const VendorInfo& vendor, const std::vector<Entry>& entries, Allocation& allocation) {
  bool is_answered = false;
  for (const Entry& entry : entries) is_answered |= add_answer(vendor, entry, allocation);
  for (const Entry& entry : entries) {
    if (!is_answered && entry.resource.starts_with(vendor.resource_prefix))
      add_known_ids(vendor, entry.ids, allocation.names);
  }
}

// KAI's pods have no entry. A pod of its own holds the GPU, and their variable names it.
void add_reserved(const VendorInfo& vendor, const std::vector<Entry>& reserved, const Request& request,
                  Allocation& allocation) {
  for (const Entry& entry : reserved) {
    if (!is_vendors_resource(vendor, entry.resource)) continue;
    std::vector<DeviceName> held = read_plugin_request(entry.answer, vendor).request.names;
    add_known_ids(vendor, entry.ids, held);
    for (const DeviceName& name : request.names) {
      if (has(held, [&](const DeviceName& other) { return lower(other.text) == lower(name.text); }))
        allocation.names.push_back(name);
    }
  }
}

bool has_dra_driver(const VendorInfo& vendor, const KubeletFacts& kubelet) {
  return has(kubelet.plugin_sockets,
             [&](const std::string& socket) { return socket.starts_with(vendor.dra_driver); });
}

// kubelet's record has no claims, and a privileged spec lists every device file. What is left of a claim is
// the hook and the variable that the driver has added. Such a container could take any device anyway.
void add_privileged_claim(const VendorInfo& vendor, const Facts& facts, const Request& request,
                          Allocation& allocation) {
  if (facts.asker.who == Asker::Who::administrator && has_dra_driver(vendor, *facts.kubelet) &&
      contains(facts.container.vendors_with_hooks, vendor.name) && !request.is_default &&
      !request.names_modules)
    allocation.names = request.names;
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
  if (facts.asker.who == Asker::Who::administrator ||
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
  const auto is_plugin = [&](const std::string& resource) { return is_vendors_resource(vendor, resource); };
  if (has_dra_driver(vendor, kubelet)) return true;
  if (!kubelet.record) return false;
  const auto asks = [&](const PluginAnswer& answer) {
    return read_plugin_request(answer, vendor).request.kind != Request::Kind::nothing;
  };
  return has(kubelet.record->resources, is_plugin) || has(kubelet.record->sample_answers, asks);
}

void add_kubelets_allocation(const VendorInfo& vendor, const Facts& facts, const Admitted& admitted,
                             Allocation& allocation) {
  using Enforcement = Allocation::Enforcement;
  const KubeletFacts& kubelet = *facts.kubelet;
  const Settings& settings = facts.file.settings;
  allocation.origin = "kubelet's allocation";
  allocation.is_scheduled = true;
  allocation.only_observes = is_trusted(facts);
  const auto why = why_enforced(vendor, kubelet, settings);
  allocation.is_managed = why.has_value();
  if (why && !allocation.only_observes) {
    allocation.enforcement = settings.kubernetes_policy == "warn" ? Enforcement::warn : Enforcement::enforce;
    allocation.why_enforced = *why;
  }
  if (kubelet.record) add_entries(vendor, kubelet.record->entries, allocation);
  if (!allocation.empty() || !admitted.request) return;
  add_privileged_claim(vendor, facts, *admitted.request, allocation);
  if (kubelet.record) add_reserved(vendor, kubelet.record->reserved, *admitted.request, allocation);
}

}  // namespace accel
