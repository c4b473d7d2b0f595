#include "scheduler/kubelet_record.hpp"

#include <cstring>

#include "oci/json.hpp"

// The record grows with the number of pods, and parsing all of it would take milliseconds at every start. A
// quote inside a JSON string is always escaped, so a quoted key can be found by searching, and only the
// pieces that matter are parsed.
namespace accel {
namespace {

// What follows the next `"key":`, or nothing.
std::optional<std::string_view> after_key(std::string_view text, std::string_view quoted_key) {
  const void* found = ::memmem(text.data(), text.size(), quoted_key.data(), quoted_key.size());
  if (found == nullptr) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(static_cast<const char*>(found) - text.data()) +
                     quoted_key.size());
  return text.substr(std::min(text.find_first_not_of(": \n"), text.size()));
}

std::string_view leading_string(std::string_view text) { return text.substr(1, text.find('"', 1) - 1); }

Strings read_registered(std::string_view value) {
  Strings resources;
  if (value.starts_with("null")) return resources;
  const Json registered = parse_json(value.substr(0, value.find('}') + 1), "RegisteredDevices");
  for (const auto& resource : registered.items()) resources.push_back(resource.key());
  return resources;
}

// `rest` starts at the value of the entry's first key.
Json read_entry(std::string_view rest) {
  const std::string_view entry = rest.substr(0, rest.find("\"PodUID\""));
  return parse_json("{\"PodUID\":" + std::string(entry.substr(0, entry.rfind('}') + 1)), "PodDeviceEntries");
}

KubeletRecord::Entry convert(const Json& json) {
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

}  // namespace

std::optional<KubeletRecord> parse_kubelet_record(std::string_view text, const Pod& pod) try {
  const auto registered = after_key(text, "\"RegisteredDevices\"");
  if (!registered || !after_key(*registered, "\"Checksum\"")) return std::nullopt;
  KubeletRecord record{.resources = read_registered(*registered)};

  const std::string_view entries = text.substr(0, text.size() - registered->size());
  for (auto rest = after_key(entries, "\"ResourceName\""); rest;
       rest = after_key(*rest, "\"ResourceName\"")) {
    if (!contains(record.resources, leading_string(*rest))) {
      record.resources.emplace_back(leading_string(*rest));
    }
  }
  for (auto rest = after_key(entries, "\"PodUID\""); rest; rest = after_key(*rest, "\"PodUID\"")) {
    if (leading_string(*rest) != pod.uid) continue;
    const Json entry = read_entry(*rest);
    if (text_at(entry, "ContainerName") == pod.container_name) record.entries.push_back(convert(entry));
  }
  return record;
} catch (const std::exception&) {
  return std::nullopt;
}

}  // namespace accel
