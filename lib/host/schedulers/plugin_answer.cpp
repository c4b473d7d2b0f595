#include <protozero/pbf_reader.hpp>

#include "host/schedulers/kubelet.hpp"

namespace accel {
namespace {

// Field numbers in Kubernetes' device plugin API, v1beta1.
constexpr protozero::pbf_tag_type kVariables = 1;
constexpr protozero::pbf_tag_type kMapKey = 1;
constexpr protozero::pbf_tag_type kMapValue = 2;
constexpr protozero::pbf_tag_type kMounts = 2;
constexpr protozero::pbf_tag_type kMountContainerPath = 1;
constexpr protozero::pbf_tag_type kDevices = 3;
constexpr protozero::pbf_tag_type kDeviceHostPath = 2;
constexpr protozero::pbf_tag_type kAnnotations = 4;
constexpr protozero::pbf_tag_type kCdiDevices = 5;
constexpr protozero::pbf_tag_type kCdiName = 1;

std::string decode_base64(std::string_view text) {
  constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::size_t bits = 0;
  unsigned count = 0;
  for (const char c : text.substr(0, text.find_first_not_of(kAlphabet))) {
    bits = bits << 6U | kAlphabet.find(c);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

// The values of one field that holds text or messages.
Strings values_of(const std::string& message, protozero::pbf_tag_type field) {
  Strings values;
  try {
    protozero::pbf_reader reader(message);
    while (reader.next(field, protozero::pbf_wire_type::length_delimited))
      values.push_back(reader.get_string());
  } catch (const protozero::exception&) {
    return values;  // The rest is malformed.
  }
  return values;
}

}  // namespace

PluginAnswer parse_plugin_answer(std::string_view base64) {
  const std::string message = decode_base64(base64);
  PluginAnswer answer;
  for (const std::string& variable : values_of(message, kVariables)) {
    answer.variables.add(join(values_of(variable, kMapKey), ""), join(values_of(variable, kMapValue), ""));
  }
  for (const std::string& mount : values_of(message, kMounts)) {
    append(answer.mount_points, values_of(mount, kMountContainerPath));
  }
  for (const std::string& device : values_of(message, kDevices)) {
    append(answer.node_paths, values_of(device, kDeviceHostPath));
  }
  for (const std::string& annotation : values_of(message, kAnnotations)) {
    if (join(values_of(annotation, kMapKey), "").starts_with("cdi.k8s.io/"))
      append(answer.cdi_names, split(join(values_of(annotation, kMapValue), ""), ","));
  }
  for (const std::string& device : values_of(message, kCdiDevices)) {
    append(answer.cdi_names, values_of(device, kCdiName));
  }
  return answer;
}

}  // namespace accel
