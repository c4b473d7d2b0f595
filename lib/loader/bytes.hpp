#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Bounds-checked reading of binary files that an image supplied.
namespace accel {

template <typename Plain>
std::optional<Plain> plain_at(std::string_view bytes, std::uint64_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(Plain)) return std::nullopt;
  Plain value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

// A NUL-terminated string no longer than a path.
inline std::optional<std::string_view> string_at(std::string_view bytes, std::uint64_t offset) {
  if (offset >= bytes.size()) return std::nullopt;
  const std::string_view rest = bytes.substr(offset, 4096);
  const std::size_t end = rest.find('\0');
  if (end == std::string_view::npos) return std::nullopt;
  return rest.substr(0, end);
}

}  // namespace accel
