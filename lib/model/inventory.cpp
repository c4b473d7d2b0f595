#include "model/inventory.hpp"

#include <fmt/format.h>

namespace accel {
namespace {

bool allows_what_owner_may(std::uint32_t mode, std::uint32_t bits) {
  const std::uint32_t owners = (mode >> 6U) & 6U;
  return owners != 0 && (bits & owners) == owners;
}

}  // namespace

bool Node::is_open_to_group() const { return allows_what_owner_may(host_mode, host_mode >> 3U); }
bool Node::is_open_to_all() const { return allows_what_owner_may(host_mode, host_mode); }

std::string Holder::text() const {
  constexpr std::size_t kEnginesIdLength = 64;
  const std::string brief = excerpt(id.size() == kEnginesIdLength ? id.substr(0, 12) : id);
  return name.empty() ? brief : fmt::format("{} ({})", excerpt(name), brief);
}

std::string Device::key() const {
  return join(split((pci_address.empty() ? index : pci_address) + "/" + partition, "/"), "-");
}

Strings Device::keys() const {
  if (!can_be_partitioned || (!partition.empty() && partition != "0")) return {key()};
  return {pci_address, pci_address + "-0"};
}

std::uint64_t Device::reserved_memory() const {
  std::uint64_t bytes = 0;
  for (const Holder& holder : holders) bytes += holder.is_rootless ? 0 : holder.memory;
  return bytes;
}

bool is_sliced(const Device& device, const std::vector<Device>& all) {
  return !device.is_slice && has(all, [&](const Device& other) {
    return other.is_slice && other.pci_address == device.pci_address;
  });
}

bool has_accelerator(const std::vector<Device>& all) {
  return has(all, [](const Device& d) { return d.kind == Device::Kind::accelerator && !d.is_excluded; });
}

std::optional<std::string> canonical_pci_address(std::string_view text) {
  const std::size_t dot = text.find('.');
  if (dot == std::string_view::npos) return std::nullopt;
  Strings parts = split(text.substr(0, dot), ":");
  if (parts.size() == 2) parts.insert(parts.begin(), "0");
  if (parts.size() != 3) return std::nullopt;
  const auto domain = parse_number<std::uint32_t>(parts[0], 16);
  const auto bus = parse_number<std::uint8_t>(parts[1], 16);
  const auto device = parse_number<std::uint8_t>(parts[2], 16);
  const auto function = parse_number<std::uint8_t>(text.substr(dot + 1), 8);
  if (!domain || !bus || !device || !function) return std::nullopt;
  return fmt::format("{:04x}:{:02x}:{:02x}.{:o}", *domain, *bus, *device, *function);
}

}  // namespace accel
