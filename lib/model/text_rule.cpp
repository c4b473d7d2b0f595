#include "model/text_rule.hpp"

namespace accel {
namespace {

using Accepted = std::optional<std::string>;

Accepted accept_absolute_path(const std::string& text) {
  if (!trim(text).starts_with('/')) return std::nullopt;
  return "/" + join(split(text, "/"), "/");
}

}  // namespace

TextRule any_text() {
  return {"text in quotes", [](const std::string& text) -> Accepted { return text; }};
}

TextRule one_of(const Strings& words) {
  return {"one of \"" + join(words, "\", \"") + "\"", [words](const std::string& text) -> Accepted {
            const std::string word = lower(trim(text));
            return contains(words, word) ? Accepted(word) : std::nullopt;
          }};
}

TextRule absolute_path() { return {"an absolute path in quotes", accept_absolute_path}; }

TextRule optional_path() {
  return {"an absolute path in quotes, or \"\"",
          [](const std::string& text) { return text.empty() ? Accepted("") : accept_absolute_path(text); }};
}

}  // namespace accel
