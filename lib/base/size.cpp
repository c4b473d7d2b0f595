#include "base/size.hpp"

#include <fmt/format.h>

#include <array>

#include "base/text.hpp"

namespace accel {
namespace {

constexpr std::array<std::string_view, 5> kUnits{"B", "KiB", "MiB", "GiB", "TiB"};

std::optional<std::uint64_t> unit_bytes(const std::string& unit) {
  if (unit.empty()) return 1;
  for (std::size_t power = 0; power < kUnits.size(); ++power) {
    const std::string name = lower(kUnits[power]);
    if (name.starts_with(unit) || (power > 0 && unit == std::string{name[0], 'b'})) {
      return std::uint64_t{1} << (10 * power);
    }
  }
  return std::nullopt;
}

}  // namespace

std::uint64_t Size::bytes_of(std::uint64_t memory) const {
  return is_percentage ? memory / 100 * amount + memory % 100 * amount / 100 : amount;
}

std::optional<Size> parse_size(std::string_view text) {
  std::string bare = lower(text);
  std::erase_if(bare, [](char c) { return c == '"' || c == '\''; });
  text = trim(bare);
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string unit(trim(text.substr(digits.size())));

  double number = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, number);
  if (error != std::errc{} || stop != end) return std::nullopt;
  if (unit == "%") {
    const auto share = parse_number(digits);
    if (!share || *share == 0 || *share > 100) return std::nullopt;
    return Size{*share, true};
  }
  const double bytes = number * static_cast<double>(unit_bytes(unit).value_or(0));
  // A bare 8 is far more likely to mean gigabytes than bytes.
  if (unit.empty() && bytes < 0x1p20) return std::nullopt;
  if (bytes < 1 || bytes >= 0x1p63) return std::nullopt;
  return Size{static_cast<std::uint64_t>(bytes), false};
}

std::string format_bytes(std::uint64_t bytes) {
  auto amount = static_cast<double>(bytes);
  std::size_t power = 0;
  for (; amount >= 1024 && power + 1 < kUnits.size(); ++power) amount /= 1024;
  return fmt::format("{:.4g} {}", amount, kUnits[power]);
}

}  // namespace accel
