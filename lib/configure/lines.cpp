#include "configure/lines.hpp"

#include "model/refusal.hpp"

namespace accel::configure {
namespace {

constexpr std::string_view kBegin = "# BEGIN accel-ctk";
constexpr std::string_view kEnd = "# END accel-ctk";
constexpr std::string_view kReplaced = "# accel-ctk replaced: ";

// Every line of both files once, behind ' ', '-' or '+', by their longest common subsequence.
Strings align(const Strings& before, const Strings& after) {
  std::vector common(before.size() + 1, std::vector<unsigned>(after.size() + 1));
  for (std::size_t i = before.size(); i-- > 0;) {
    for (std::size_t j = after.size(); j-- > 0;) {
      common[i][j] =
          before[i] == after[j] ? common[i + 1][j + 1] + 1 : std::max(common[i + 1][j], common[i][j + 1]);
    }
  }
  Strings rows;
  for (std::size_t i = 0, j = 0; i < before.size() || j < after.size();) {
    if (i < before.size() && j < after.size() && before[i] == after[j]) {
      rows.push_back(' ' + before[i++]);
      ++j;
    } else if (j == after.size() || (i < before.size() && common[i + 1][j] >= common[i][j + 1])) {
      rows.push_back('-' + before[i++]);
    } else {
      rows.push_back('+' + after[j++]);
    }
  }
  return rows;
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

std::string hunks(const Strings& before, const Strings& after) {
  constexpr std::size_t kContext = 2;
  const Strings rows = align(before, after);
  const auto count = [&](std::size_t from, std::size_t to, char but) {
    return std::count_if(rows.data() + from, rows.data() + to,
                         [&](const auto& row) { return row[0] != but; });
  };
  const auto is_shown = [&](std::size_t row) {
    return count(row - std::min(row, kContext), std::min(row + kContext + 1, rows.size()), ' ') > 0;
  };
  const auto range = [&](std::size_t from, std::size_t to, char but) {
    const auto size = count(from, to, but);
    return fmt::format("{},{}", count(0, from, but) + (size > 0 ? 1 : 0), size);
  };
  std::string result;
  for (std::size_t first = 0, end = 0; first < rows.size(); first = ++end) {
    std::string body;
    while (end < rows.size() && is_shown(end)) body += rows[end++];
    if (body.empty()) continue;
    result += fmt::format("@@ -{} +{} @@\n{}", range(first, end, '+'), range(first, end, '-'), body);
  }
  return result;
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
    if (const bool begins = trim(line).starts_with(kBegin); begins || trim(line) == kEnd) {
      paired = paired && begins != inside;
      inside = begins;
    } else if (!inside) {
      result += line.starts_with(kReplaced) ? line.substr(kReplaced.size()) : line;
    }
  }
  if (inside || !paired) {
    throw Refusal("{}: the lines \"{}\" and \"{}\" are not in pairs; put the missing one back", path, kBegin,
                  kEnd);
  }
  return result == join(lines_of(text), "") ? std::string(text) : result;
}

}  // namespace accel::configure
