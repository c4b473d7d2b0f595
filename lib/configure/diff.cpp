#include "configure/diff.hpp"

#include <fmt/format.h>

#include <map>

#include "configure/engine.hpp"
#include "configure/lines.hpp"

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

class Lines {
 public:
  Lines(std::string_view text, bool hides_secrets)
      : real_(lines_of(text)), shown_(hides_secrets ? lines_of(Masker(text).masked()) : real_) {
    shown_.resize(real_.size(), "\n");
    for (std::size_t i = 0; i < real_.size(); ++i) places_[real_[i]].push_back(i);
  }

  [[nodiscard]] bool is_done() const { return next_ == real_.size(); }
  [[nodiscard]] const std::string& next() const { return real_[next_]; }
  void advance() { ++next_; }

  // How many lines come before the next one that equals `line`. The largest number if there is none.
  [[nodiscard]] std::size_t distance_to(const std::string& line) const {
    const auto places = places_.find(line);
    if (places == places_.end()) return SIZE_MAX;
    const auto place = std::lower_bound(places->second.begin(), places->second.end(), next_);
    return place == places->second.end() ? SIZE_MAX : *place - next_;
  }

  [[nodiscard]] std::size_t position() const { return next_; }
  [[nodiscard]] std::string range_from(std::size_t first) const {
    return fmt::format("{},{}", first + (next_ > first ? 1 : 0), next_ - first);
  }

  [[nodiscard]] std::string rows_from(std::size_t first, char sign) const {
    std::string rows;
    for (std::size_t i = first; i < next_; ++i) {
      rows += sign + printable(replace_all(shown_[i].substr(0, shown_[i].size() - 1), "\t", "    ")) + '\n';
    }
    return rows;
  }

 private:
  Strings real_;
  Strings shown_;
  std::map<std::string_view, std::vector<std::size_t>> places_;
  std::size_t next_ = 0;
};

}  // namespace

// Where the texts differ, this skips on the side that reaches a common line sooner. The diff is not always
// the shortest, but it takes linear time.
std::string hunks(std::string_view before, std::string_view after, bool hides_secrets) {
  Lines old_lines(before, hides_secrets);
  Lines new_lines(after, hides_secrets);
  const auto are_done = [&] { return old_lines.is_done() && new_lines.is_done(); };
  const auto agree = [&] {
    return !old_lines.is_done() && !new_lines.is_done() && old_lines.next() == new_lines.next();
  };
  std::string result;
  while (!are_done()) {
    if (agree()) {
      old_lines.advance();
      new_lines.advance();
      continue;
    }
    const std::size_t old_first = old_lines.position();
    const std::size_t new_first = new_lines.position();
    while (!are_done() && !agree()) {
      const bool is_removed =
          new_lines.is_done() || (!old_lines.is_done() && old_lines.distance_to(new_lines.next()) <=
                                                              new_lines.distance_to(old_lines.next()));
      (is_removed ? old_lines : new_lines).advance();
    }
    result +=
        fmt::format("@@ -{} +{} @@\n{}{}", old_lines.range_from(old_first), new_lines.range_from(new_first),
                    old_lines.rows_from(old_first, '-'), new_lines.rows_from(new_first, '+'));
  }
  return result;
}

}  // namespace accel::configure
