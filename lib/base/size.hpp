#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace accel {

// A number of bytes, or a share of some memory.
struct Size {
  std::uint64_t amount = 0;
  bool is_percentage = false;

  [[nodiscard]] std::uint64_t bytes_of(std::uint64_t memory) const;
  bool operator==(const Size&) const = default;
};

inline constexpr std::string_view kSizeSpellings = "a size such as 8g, 512MiB or 50%";

// Units are powers of 1024 however they are spelt, as in `docker run --shm-size`.
std::optional<Size> parse_size(std::string_view text);
std::string format_bytes(std::uint64_t bytes);

}  // namespace accel
