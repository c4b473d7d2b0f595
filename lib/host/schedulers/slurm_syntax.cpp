#include "host/schedulers/slurm_syntax.hpp"

#include "base/problem.hpp"

namespace accel {
namespace {

constexpr std::size_t kMostSlurmBytes = std::size_t{16} << 20U;
constexpr std::size_t kMostSlurmFiles = 256;
constexpr std::string_view kSlurmBlanks = " \t\r\f\v";

// Without comments. A backslash makes the next character plain text, and at the end of a line joins the next.
Strings logical_lines(std::string_view text) {
  Strings lines(1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '#') at = std::min(text.find('\n', at), text.size());
    if (at == text.size() || text[at] == '\n') {
      lines.emplace_back();
    } else if (text[at] != '\\') {
      lines.back() += text[at];
    } else if (const std::size_t next = text.find_first_not_of(kSlurmBlanks, at + 1);
               next == std::string_view::npos || text[next] == '\n' || (text[next] == '#' && next > at + 1)) {
      at = std::min(text.find('\n', at), text.size());
    } else {
      lines.back() += text[++at];
    }
  }
  return lines;
}

// Blanks may stand around the "=", and inside a value that is between double quotes.
Environment pairs_in(std::string_view line) {
  Environment pairs;
  for (std::size_t equals = line.find('='); equals != std::string_view::npos; equals = line.find('=')) {
    const std::string key = lower(trim(line.substr(0, equals)));
    line.remove_prefix(std::min(line.find_first_not_of(kSlurmBlanks, equals + 1), line.size()));
    const bool is_quoted = line.starts_with('"');
    if (is_quoted) line.remove_prefix(1);
    const std::size_t end = line.find_first_of(is_quoted ? "\"" : kSlurmBlanks);
    pairs.add(key, line.substr(0, end));
    line = end == std::string_view::npos ? "" : line.substr(end + 1);
  }
  return pairs;
}

// Commas and blanks part the items, except between brackets.
Strings list_items(const std::string& list) {
  Strings items(1);
  bool in_brackets = false;
  for (const char c : list) {
    if (c == '[' || c == ']') in_brackets = c == '[';
    if (in_brackets || (c != ',' && !contains(kSlurmBlanks, c))) {
      items.back() += c;
    } else {
      items.emplace_back();
    }
  }
  std::erase(items, "");
  return items;
}

}  // namespace

std::optional<std::vector<Environment>> SlurmSyntax::lines_of(const std::string& file) {
  std::vector<Environment> lines;
  return add_lines(file, lines) ? std::optional(std::move(lines)) : std::nullopt;
}

bool SlurmSyntax::add_lines(const std::string& file, std::vector<Environment>& lines) {
  if (++files_read_ > kMostSlurmFiles)
    throw Error("its Include lines form a loop, or name more than {} files", kMostSlurmFiles);
  const std::optional<std::string> text = read_(file);
  if (!text) return false;
  spend(text->size());
  for (const std::string& line : logical_lines(without_byte_order_mark(*text))) {
    const Strings words = split(line, kSlurmBlanks);
    if (words.size() != 2 || lower(words[0]) != "include") {
      if (!words.empty()) lines.push_back(pairs_in(line));
      continue;
    }
    std::string included = words[1];
    if (const std::size_t at = included.find("%c"); at != std::string::npos)
      included.replace(at, 2, lower(slurm_setting(lines, "clustername")));
    // Slurm skips a pattern too.
    if (!contains(included, '*') && !add_lines(included, lines))
      throw Error("{} includes {}, which does not exist", excerpt(file), excerpt(included));
  }
  return true;
}

// A name such as `a[0-999][0-999]` expands to a million names.
void SlurmSyntax::spend(std::size_t bytes) {
  bytes_spent_ += bytes;
  if (bytes_spent_ > kMostSlurmBytes) throw Error("its files and the names that they list exceed 16 MiB");
}

void SlurmSyntax::expand_name(const std::string& name, Strings& names) {
  spend(name.size() + sizeof(std::string));
  const std::size_t open = name.find('[');
  const std::size_t close = name.find(']', open);
  if (close == std::string::npos) {
    names.push_back(name);
    return;
  }
  for (const std::string& range : split(name.substr(open + 1, close - open - 1), ",")) {
    const std::string first = range.substr(0, range.find('-'));
    const std::uint64_t last = parse_number<std::uint32_t>(range.substr(range.find('-') + 1)).value_or(0);
    for (std::uint64_t n = parse_number(first).value_or(last + 1); n <= last; ++n)
      expand_name(fmt::format("{}{:0{}}{}", name.substr(0, open), n, first.size(), name.substr(close + 1)),
                  names);
  }
}

Strings SlurmSyntax::expand(const std::string& list) {
  Strings names;
  for (const std::string& item : list_items(list)) expand_name(item, names);
  return names;
}

bool SlurmSyntax::is_listed(const std::string& name, const std::string& list) {
  return has(list_items(list), [&](const std::string& item) {
    return name.starts_with(item.substr(0, item.find('['))) && contains(expand(item), name);
  });
}

std::string slurm_setting(const std::vector<Environment>& lines, std::string_view key) {
  std::string value;
  for (const Environment& line : lines) value = line.find(key).value_or(value);
  return value;
}

}  // namespace accel
