#include "oci/json.hpp"

#include "base/problem.hpp"

namespace accel {
namespace {

constexpr int kDeepest = 128;

// Checked first, because copying, comparing and printing a value all recurse.
bool is_too_deep(std::string_view text) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size() && depth <= kDeepest; ++i) {
    const char c = text[i];
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
    if (c != '"') continue;
    while (++i < text.size() && text[i] != '"') {
      if (text[i] == '\\') ++i;
    }
  }
  return depth > kDeepest;
}

}  // namespace

Json parse_json(std::string_view text, std::string_view name) {
  if (is_too_deep(text))
    throw Error("{} is nested too deeply", name).with_remedy("the limit is {} levels", kDeepest);
  try {
    Json document = Json::parse(text.data(), text.data() + text.size());
    if (!document.is_object()) throw Error("{} is not a JSON object", name);
    return document;
  } catch (const Json::exception& error) {
    throw Error("{} is not valid JSON: {}", name, reason_of(error));
  }
}

std::string to_text(const Json& value, int indent) {
  std::string text = value.dump(indent, ' ', false, Json::error_handler_t::replace);
  if (indent >= 0) text += '\n';
  return text;
}

const Json& at(const Json& object, std::string_view path) {
  static const Json null;
  const std::size_t slash = path.find('/');
  const auto member = object.find(std::string(path.substr(0, slash)));
  if (member == object.end()) return null;
  return slash == std::string_view::npos ? *member : at(*member, path.substr(slash + 1));
}

WrongType::WrongType(std::string_view path, std::string_view cause)
    : Error("in the field {}, {}", path, cause) {}

std::string reason_of(const Json::exception& error) {
  const std::string_view message = error.what();
  // What follows the cause quotes the input, which may be long or hold a secret.
  const std::string_view cause = message.substr(0, message.find("; last read"));
  return printable(trim(cause.substr(cause.find(']') + 1)).substr(0, 240));
}

}  // namespace accel
