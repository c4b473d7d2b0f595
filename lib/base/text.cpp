#include "base/text.hpp"

#include <fmt/format.h>

#include <array>

namespace accel {

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lowered;
}

std::string upper(std::string_view text) {
  std::string raised(text);
  for (char& c : raised) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return raised;
}

Strings split(std::string_view text, std::string_view separators) {
  Strings pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (const std::string_view piece = trim(text.substr(0, end)); !piece.empty()) pieces.emplace_back(piece);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string join(const Strings& pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

std::string file_name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string parent_path(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

bool is_at_or_below(std::string_view path, std::string_view directory) {
  return path.starts_with(directory) && (path.size() == directory.size() || path[directory.size()] == '/');
}

std::string printable(std::string_view text) {
  std::string safe;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // UTF-8 spells the second block of control characters as C2 80 to C2 9F.
    if (byte == 0xc2 && i + 1 < text.size() && (static_cast<unsigned char>(text[i + 1]) & 0xe0U) == 0x80) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[++i]));
    } else if (byte < 0x20 || byte == 0x7f) {
      safe += fmt::format("\\x{:02x}", byte);
    } else {
      safe += text[i];
    }
  }
  return safe;
}

std::string escaped(const std::string& value, std::string_view special) {
  std::string text;
  for (const char c : value) {
    if (contains(special, c)) text += '\\';
    text += c;
  }
  return text;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 120;
  if (text.size() <= kLongest) return printable(text);
  std::size_t end = kLongest;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80) --end;  // Keep characters whole.
  return printable(text.substr(0, end)) + "...";
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = lower(trim(text));
  if (contains(std::array{"yes", "true", "on", "t", "1"}, word)) return true;
  if (contains(std::array{"no", "false", "off", "f", "0"}, word)) return false;
  return std::nullopt;
}

int compare_versions(std::string_view left, std::string_view right) {
  const Strings lefts = split(left, ".");
  const Strings rights = split(right, ".");
  const auto part = [](const Strings& parts, std::size_t i) {
    return i < parts.size() ? parse_number(parts[i]).value_or(0) : 0;
  };
  for (std::size_t i = 0; i < std::max(lefts.size(), rights.size()); ++i) {
    if (part(lefts, i) != part(rights, i)) return part(lefts, i) < part(rights, i) ? -1 : 1;
  }
  return 0;
}

}  // namespace accel
