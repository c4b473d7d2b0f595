#include "host/plugin_answer.hpp"

namespace accel {
namespace {

// Field numbers in Kubernetes' device plugin API, v1beta1.
constexpr std::uint64_t kVariables = 1;
constexpr std::uint64_t kMapKey = 1;
constexpr std::uint64_t kMapValue = 2;
constexpr std::uint64_t kMounts = 2;
constexpr std::uint64_t kMountContainerPath = 1;
constexpr std::uint64_t kDevices = 3;
constexpr std::uint64_t kDeviceHostPath = 2;
constexpr std::uint64_t kAnnotations = 4;
constexpr std::uint64_t kCdiDevices = 5;
constexpr std::uint64_t kCdiName = 1;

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

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

// The values of one field that holds text or messages.
Strings values_of(std::string_view message, std::uint64_t field) {
  constexpr std::uint64_t kVarint = 0;
  constexpr std::uint64_t kLengthDelimited = 2;
  Strings values;
  while (!message.empty()) {
    const std::uint64_t tag = take_varint(message);
    const std::uint64_t size = take_varint(message);
    if (tag % 8 == kVarint) continue;
    if (tag % 8 != kLengthDelimited || size > message.size()) break;
    if (tag / 8 == field) values.emplace_back(message.substr(0, size));
    message.remove_prefix(size);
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
