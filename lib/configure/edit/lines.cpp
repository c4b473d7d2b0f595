#include "configure/edit/lines.hpp"

#include "base/problem.hpp"

namespace accel::configure {
namespace {

constexpr std::string_view kBegin = "# BEGIN accel-ctk";
constexpr std::string_view kEnd = "# END accel-ctk";

std::string fenced_lines(std::string_view text) {
  std::string ours;
  bool inside = false;
  for (const std::string& line : lines_of(text)) {
    if (begins_fence(line) || ends_fence(line)) {
      inside = begins_fence(line);
    } else if (inside || line.starts_with(kReplaced)) {
      ours += line;
    }
  }
  return ours;
}

}  // namespace

Strings lines_of(std::string_view text) {
  Strings lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines.push_back(std::string(line) + '\n');
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::size_t end_of_string(std::string_view text, std::size_t begin) {
  const char quote = text[begin];
  const bool is_multiline = text.substr(begin, 3) == std::string(3, quote);
  const std::string closing(is_multiline ? 3 : 1, quote);
  for (std::size_t at = begin + closing.size(); at < text.size(); ++at) {
    if (text[at] == '\n' && !is_multiline) return at;
    if (text.substr(at).starts_with(closing)) {
      // TOML lets a multi-line string end in more quotes than three.
      return is_multiline ? std::min(text.find_first_not_of(quote, at), text.size()) : at + 1;
    }
    if (text[at] == '\\' && quote == '"') ++at;
  }
  return text.size();
}

bool begins_fence(std::string_view line) { return trim(line).starts_with(kBegin); }
bool ends_fence(std::string_view line) { return trim(line) == kEnd; }

std::string unless_only_moved(const std::string& current, const std::string& edited) {
  return fenced_lines(current) == fenced_lines(edited) ? current : edited;
}

std::string fenced(std::string_view lines) {
  return fmt::format("{}: `accel-ctk configure` rewrites these lines\n{}{}\n", kBegin, lines, kEnd);
}

std::string with_fenced(std::string_view text, std::string_view lines) {
  Strings result = lines_of(text);
  if (result.empty() || trim(result.back()) != kEnd) return join(result, "") + fenced(lines);
  result.insert(result.end() - 1, std::string(lines));
  return join(result, "");
}

std::string commented_out(std::string_view lines) {
  std::string result;
  for (const std::string& line : lines_of(lines)) result.append(kReplaced).append(line);
  return result;
}

std::string without_our_edit(std::string_view text, const std::string& path) {
  std::string result;
  bool inside = false;
  bool paired = true;
  for (const std::string& line : lines_of(text)) {
    if (const bool begins = begins_fence(line); begins || ends_fence(line)) {
      paired = paired && begins != inside;
      inside = begins;
    } else if (!inside) {
      result += line.starts_with(kReplaced) ? line.substr(kReplaced.size()) : line;
    }
  }
  if (inside || !paired) {
    throw Error("{}: the lines \"{}\" and \"{}\" are not in pairs", path, kBegin, kEnd)
        .with_remedy("put the missing one back");
  }
  return result == join(lines_of(text), "") ? std::string(text) : result;
}

}  // namespace accel::configure
