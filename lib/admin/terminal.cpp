#include "admin/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>

#include <array>
#include <cstdlib>

#include "sys/file.hpp"

namespace accel::ctk {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

std::string styled(const std::string& text, Style style) {
  constexpr std::array kCodes{"", "1", "32", "33", "31", "2"};
  if (style == Style::plain) return text;
  if (::isatty(STDOUT_FILENO) == 0 || !variable("NO_COLOR").empty() || variable("TERM") == "dumb")
    return text;
  return fmt::format("\033[{}m{}\033[0m", kCodes.at(static_cast<std::size_t>(style)), text);
}

void print(const std::string& text) { write_all(STDOUT_FILENO, text, "the output"); }

Strings fill_lines(const Strings& words, std::size_t width) {
  Strings lines;
  for (const std::string& word : words) {
    if (lines.empty() || lines.back().size() + 1 + word.size() > width) {
      lines.push_back(word);
    } else {
      lines.back() += " " + word;
    }
  }
  return lines;
}

std::string paragraph(const std::string& lead, std::size_t indent, const std::string& text, Style style) {
  constexpr std::size_t kNarrowest = 16;
  winsize window{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col < indent + kNarrowest) {
    return lead + styled(printable(text), style) + "\n";
  }
  const Strings lines = fill_lines(split(printable(text), " "), window.ws_col - indent);
  return lead + styled(join(lines, "\n" + std::string(indent, ' ')), style) + "\n";
}

std::string table(const std::vector<Strings>& rows, const std::string& indent) {
  std::vector<std::size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], printable(row[i]).size());
  }
  std::string text;
  for (const Strings& row : rows) {
    std::string line = indent;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", printable(row[i]), widths[i]);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

}  // namespace accel::ctk
