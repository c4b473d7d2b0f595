#include "model/inventory.hpp"

#include <fmt/format.h>

namespace accel {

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
