#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accel {

using Strings = std::vector<std::string>;

std::string_view trim(std::string_view text);
inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}
std::string lower(std::string_view text);
std::string upper(std::string_view text);

// The trimmed, non-empty pieces between any of the separators.
Strings split(std::string_view text, std::string_view separators);
std::string join(const Strings& pieces, std::string_view separator);

std::string file_name(std::string_view path);
std::string parent_path(std::string_view path);
bool is_at_or_below(std::string_view path, std::string_view directory);

// Control characters as \xNN, so that text cannot forge a log line or steer a terminal.
std::string printable(std::string_view text);
// Somebody else's text for use in a message: printable, and cut to a length that a person reads.
std::string excerpt(std::string_view text);
// With a backslash before each of the `special` characters.
std::string escaped(const std::string& value, std::string_view special);

// Negative, zero or positive. Parts compare as numbers, and a missing part is 0.
int compare_versions(std::string_view left, std::string_view right);

// Takes yes, true, on, t and 1, and their opposites, in any case. Empty for any other text.
std::optional<bool> parse_boolean(std::string_view text);

// Empty unless the whole text is one number that fits.
template <typename Number = std::uint64_t>
std::optional<Number> parse_number(std::string_view text, int base = 10) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

// For "accel" and "accel3", returns 3.
inline std::optional<std::uint32_t> number_after(std::string_view prefix, std::string_view name) {
  if (!name.starts_with(prefix)) return std::nullopt;
  return parse_number<std::uint32_t>(name.substr(prefix.size()));
}

template <typename Range, typename Value>
bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <typename Range, typename Predicate>
bool has(const Range& range, Predicate predicate) {
  return std::any_of(std::begin(range), std::end(range), predicate);
}

template <typename Range>
bool starts_with_any(std::string_view text, const Range& prefixes) {
  return has(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

template <typename Element>
void append(std::vector<Element>& to, const std::vector<Element>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace accel
