#include "configure/edit/diff.hpp"

#include <fmt/format.h>

#include <dtl/dtl.hpp>

#include "configure/edit/lines.hpp"
#include "configure/engines/engine.hpp"

namespace accel::configure {
namespace {

bool is_public_key(std::string_view key) {
  return contains(kRuntimeNames, key) || key.starts_with("runtime_supports_") ||
         contains(std::array{"BinaryName", "default-runtime", "default_runtime", "default_runtime_name",
                             "hooks_dir", "monitor_path", "path", "runtime", "runtime_path", "runtime_root",
                             "runtime_type"},
                  key);
}

// Copies JSON or TOML with its secrets masked. The number of lines stays the same.
class Masker {
 public:
  explicit Masker(std::string_view text) : text_(text) {}

  std::string masked() {
    while (at_ < text_.size()) {
      const char next = text_[at_];
      if (is_line_start() && text_.substr(at_).starts_with(kReplaced)) {
        copy_to(at_ + kReplaced.size());
      } else if (next == '#') {
        copy_comment();
      } else if (next == '"' || next == '\'') {
        copy_string();
      } else {
        copy_other(next);
      }
    }
    return result_;
  }

 private:
  [[nodiscard]] bool is_line_start() const { return at_ == 0 || text_[at_ - 1] == '\n'; }

  void copy_to(std::size_t end) {
    result_ += text_.substr(at_, end - at_);
    at_ = end;
  }

  void copy_comment() {
    const std::size_t end = std::min(text_.find('\n', at_), text_.size());
    const std::string_view comment = text_.substr(at_, end - at_);
    result_ += begins_fence(comment) || ends_fence(comment) ? comment : "# ...";
    at_ = end;
  }

  void copy_string() {
    const std::size_t end = end_of_string(text_, at_);
    const std::string_view quoted = text_.substr(at_, end - at_);
    const std::size_t after = text_.find_first_not_of(" \t", end);
    const bool is_key = after != std::string_view::npos && contains(std::string_view(":=."), text_[after]);
    if (is_key) word_ = quoted.substr(1, quoted.size() - 2);
    if (is_key || result_.ends_with('.') || is_public_key(key_)) return copy_to(end);
    result_ += "\"***\"" +
               std::string(static_cast<std::size_t>(std::count(quoted.begin(), quoted.end(), '\n')), '\n');
    at_ = end;
  }

  void copy_other(char next) {
    if (next == ':' || next == '=') key_ = word_;
    if (std::isalnum(static_cast<unsigned char>(next)) != 0 || next == '_' || next == '-') {
      word_ += next;
    } else if (next != ' ' && next != '\t') {
      word_.clear();
    }
    copy_to(at_ + 1);
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::string word_;  // It becomes the key if ":" or "=" follows.
  std::string key_;
  std::string result_;
};

Strings shown_lines(std::string_view text, bool hides_secrets) {
  Strings shown = lines_of(hides_secrets ? Masker(text).masked() : std::string(text));
  shown.resize(lines_of(text).size(), "\n");
  return shown;
}

// Lines `first` to `end`, as a hunk's heading and its body have them.
std::string range_of(std::size_t first, std::size_t end) {
  return fmt::format("{},{}", first + (end > first ? 1 : 0), end - first);
}

std::string rows_of(const Strings& lines, std::size_t first, std::size_t end, char sign) {
  std::string rows;
  for (std::size_t i = first; i < end; ++i)
    rows += sign + printable(replace_all(lines[i].substr(0, lines[i].size() - 1), "\t", "    ")) + '\n';
  return rows;
}

}  // namespace

std::string hunks(std::string_view before, std::string_view after, bool hides_secrets) {
  dtl::Diff<std::string> diff(lines_of(before), lines_of(after));
  diff.compose();
  const Strings old_lines = shown_lines(before, hides_secrets);
  const Strings new_lines = shown_lines(after, hides_secrets);
  const auto edits = diff.getSes().getSequence();
  std::string result;
  for (std::size_t i = 0, old_end = 0, new_end = 0; i < edits.size(); ++i, ++old_end, ++new_end) {
    const std::size_t old_first = old_end;
    const std::size_t new_first = new_end;
    for (; i < edits.size() && edits[i].second.type != dtl::SES_COMMON; ++i)
      ++(edits[i].second.type == dtl::SES_DELETE ? old_end : new_end);
    if (old_end == old_first && new_end == new_first) continue;
    result +=
        fmt::format("@@ -{} +{} @@\n{}{}", range_of(old_first, old_end), range_of(new_first, new_end),
                    rows_of(old_lines, old_first, old_end, '-'), rows_of(new_lines, new_first, new_end, '+'));
  }
  return result;
}

}  // namespace accel::configure
