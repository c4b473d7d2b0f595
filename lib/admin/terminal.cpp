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

// 0 if the output is no terminal.
std::size_t terminal_width() {
  winsize window{};
  return ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;
}

std::vector<std::size_t> column_widths(const std::vector<Strings>& rows) {
  std::vector<std::size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], printable(row[i]).size());
  }
  return widths;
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
  const std::size_t width = terminal_width();
  if (width < indent + kNarrowest) {
    return lead + styled(printable(text), style) + "\n";
  }
  const Strings lines = fill_lines(split(printable(text), " "), width - indent);
  return lead + styled(join(lines, "\n" + std::string(indent, ' ')), style) + "\n";
}

std::string table(const std::vector<Strings>& rows, const std::string& indent) {
  const std::vector<std::size_t> widths = column_widths(rows);
  std::string text;
  for (const Strings& row : rows) {
    std::string line = indent;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", printable(row[i]), widths[i]);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string fitted_table(std::vector<Strings> rows, const Strings& expendable, const std::string& indent) {
  constexpr std::size_t kNarrowest = 8;
  const std::size_t room = terminal_width();
  const auto fits = [&] {
    std::size_t total = indent.size();
    for (const std::size_t width : column_widths(rows)) total += width + 2;
    return room == 0 || total - 2 <= room;
  };
  for (const std::string& heading : expendable) {
    const auto column = std::find(rows.front().begin(), rows.front().end(), heading) - rows.front().begin();
    if (fits() || !contains(rows.front(), heading)) continue;
    for (Strings& row : rows) row.erase(row.begin() + column);
  }
  while (!fits()) {
    const std::vector<std::size_t> widths = column_widths(rows);
    const auto widest =
        static_cast<std::size_t>(std::max_element(widths.begin(), widths.end()) - widths.begin());
    const std::size_t width = widths[widest] - std::max<std::size_t>(widths[widest] / 32, 1);
    if (width < kNarrowest) break;
    for (Strings& row : rows) {
      if (const std::string cell = printable(row[widest]); cell.size() > width)
        row[widest] = cell.substr(0, width - 3) + "...";
    }
  }
  return table(rows, indent);
}

std::vector<Strings> without_empty_columns(const std::vector<Strings>& rows) {
  std::vector<Strings> kept(rows.size());
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    if (std::all_of(rows.begin() + 1, rows.end(), [&](const Strings& row) { return row[column].empty(); }))
      continue;
    for (std::size_t i = 0; i < rows.size(); ++i)
      kept[i].push_back(rows[i][column].empty() ? "-" : rows[i][column]);
  }
  return kept;
}

}  // namespace accel::ctk
