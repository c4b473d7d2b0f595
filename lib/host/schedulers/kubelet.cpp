#include "host/schedulers/kubelet.hpp"

#include <set>

#include "oci/json.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

KubeletRecord::Entry read_entry(const Json& json) {
  KubeletRecord::Entry entry{.resource = text_at(json, "ResourceName")};
  for (const Json& ids_of_numa_node : at(json, "DeviceIDs")) {
    for (const Json& id : ids_of_numa_node) {
      const auto name = id.get<std::string>();
      entry.ids.push_back(name.substr(0, name.find("::")));  // Time-sliced replicas end in ::N.
    }
  }
  entry.answer = parse_plugin_answer(text_at(json, "AllocResp"));
  return entry;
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

// kubelet's record has no namespaces. Its log folders are named NAMESPACE_POD_UID, and no name has an
// underscore.
Strings uids_of_pods_in(const Strings& namespaces) {
  Strings uids;
  for (const std::string& folder : namespaces.empty() ? Strings{} : list_directory("/var/log/pods")) {
    const Strings parts = split(folder, "_");
    if (parts.size() == 3 && contains(namespaces, parts[0])) uids.push_back(parts[2]);
  }
  return uids;
}

void read_record(const Settings& settings, const Pod& pod, KubeletFacts& kubelet) {
  const std::string path = settings.kubelet_directory + "/device-plugins/kubelet_internal_checkpoint";
  kubelet.why_unreadable = Problem::warning("{} cannot be read", path)
                               .with_remedy("check the setting kubernetes.kubelet_directory");
  try {
    if (const auto text = read_if_present(path)) {
      kubelet.record = parse_kubelet_record(*text, pod, uids_of_pods_in(settings.reservation_namespaces));
    } else if (exists(parent_path(path))) {
      // kubelet makes the directory when it starts, and the file when a plugin registers.
      kubelet.record.emplace();
    }
  } catch (const SystemError& error) {
    if (error.code == EFBIG) kubelet.why_unreadable = error.as_warning();
  }
}

}  // namespace

std::optional<KubeletRecord> parse_kubelet_record(std::string_view text, const Pod& pod,
                                                  const Strings& reserving_uids) try {
  const Json document = parse_json(text, "kubelet's record");
  if (!at(document, "Data").contains("RegisteredDevices")) return std::nullopt;
  KubeletRecord record;
  for (const auto& resource : at(document, "Data/RegisteredDevices").items())
    record.resources.push_back(resource.key());
  std::set<std::string> sampled;
  for (const Json& entry : at(document, "Data/PodDeviceEntries")) {
    const std::string resource = text_at(entry, "ResourceName");
    if (sampled.insert(resource).second) {
      if (!contains(record.resources, resource)) record.resources.push_back(resource);
      record.sample_answers.push_back(parse_plugin_answer(text_at(entry, "AllocResp")));
    }
    const std::string uid = text_at(entry, "PodUID");
    if (uid == pod.uid && text_at(entry, "ContainerName") == pod.container_name) {
      record.entries.push_back(read_entry(entry));
      record.sample_answers.push_back(record.entries.back().answer);
    }
    if (contains(reserving_uids, uid)) record.reserved.push_back(read_entry(entry));
  }
  return record;
} catch (const std::exception&) {
  return std::nullopt;
}

KubeletFacts read_kubelet(const Settings& settings, const Container& container) {
  KubeletFacts kubelet{.plugin_sockets = read_registry(settings, container, *container.pod)};
  read_record(settings, *container.pod, kubelet);
  const std::string& directory = settings.kubelet_directory;
  for (const std::string& path : {directory, real_path(directory).value_or(directory)}) {
    append(kubelet.socket_directories, {path + "/device-plugins", path + "/pod-resources"});
  }
  return kubelet;
}

}  // namespace accel
