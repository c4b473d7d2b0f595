#include "configure/json_text.hpp"

#include <nlohmann/json.hpp>

#include "base/problem.hpp"
#include "configure/key.hpp"

namespace accel::configure {
namespace {

constexpr const char* kBlanks = " \t\r\n";

}  // namespace

std::string json_string(const std::string& text) { return nlohmann::json(text).dump(); }

JsonText::JsonText(std::string text, std::string path) : text_(std::move(text)), path_(std::move(path)) {
  try {
    if (!nlohmann::json::parse(text_).is_object()) throw Error("{} must hold one JSON object", path_);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    const std::string_view cause =
        message.substr(0, message.find("; last read"));  // The rest may quote a secret.
    throw Error("{} is not valid JSON: {}", path_, printable(cause.substr(cause.find(' ') + 1)));
  }
}

std::size_t JsonText::skip(std::size_t at, const char* characters) const {
  return text_.find_first_not_of(characters, at);
}

// The text has been parsed, so quotes and brackets are known to pair up.
std::size_t JsonText::end_of_value(std::size_t begin) const {
  if (!contains(std::string_view("\"{["), text_[begin])) return text_.find_first_of(",]} \t\r\n", begin);
  std::size_t at = begin;
  int depth = 0;
  do {
    const char character = text_[at++];
    if (character == '{' || character == '[') ++depth;
    if (character == '}' || character == ']') --depth;
    if (character != '"') continue;
    while (text_[at] != '"') at += text_[at] == '\\' ? 2 : 1;
    ++at;
  } while (depth > 0);
  return at;
}

std::vector<JsonText::Member> JsonText::members(Span object) const {
  std::vector<Member> found;
  if (text_[object.begin] != '{') return found;
  for (std::size_t at = skip(object.begin + 1, kBlanks); text_[at] == '"';) {
    const std::size_t name_end = end_of_value(at);
    const std::size_t value = skip(name_end, ": \t\r\n");
    found.push_back(
        {nlohmann::json::parse(text_.substr(at, name_end - at)), at, {value, end_of_value(value)}});
    at = skip(found.back().value.end, ", \t\r\n");
  }
  return found;
}

std::optional<JsonText::Span> JsonText::locate(const Strings& key) const {
  Span span{skip(0, kBlanks), text_.rfind('}') + 1};
  for (const std::string& name : key) {
    std::vector<Member> named = members(span);
    std::erase_if(named, [&](const Member& member) { return member.name != name; });
    if (named.empty()) return std::nullopt;
    if (named.size() > 1) throw Error("{} has \"{}\" twice", path_, name).with_remedy("merge the two");
    span = named[0].value;
  }
  return span;
}

std::string JsonText::indent_at(std::size_t at) const {
  const std::size_t line = text_.rfind('\n', at) + 1;
  return text_.substr(line, skip(line, " \t") - line);
}

std::optional<std::string> JsonText::find(const Strings& key) const {
  const auto span = locate(key);
  if (!span) return std::nullopt;
  return text_.substr(span->begin, span->end - span->begin);
}

std::string JsonText::string_at(const Strings& key) const {
  const auto value = nlohmann::json::parse(find(key).value_or("null"));
  return value.is_string() ? value.get<std::string>() : "";
}

bool JsonText::is_empty_object(const Strings& key) const {
  const auto span = locate(key);
  return span && text_[span->begin] == '{' && members(*span).empty();
}

void JsonText::set(const Strings& key, const std::string& value) {
  if (const auto old = locate(key)) {
    text_.replace(old->begin, old->end - old->begin, value);
    return;
  }
  const auto object = locate(parent(key));
  if (!object || text_[object->begin] != '{') {
    throw Error("{}: \"{}\" must be an object", path_, join(parent(key), "."));
  }
  const std::string member = json_string(key.back()) + ": " + value;
  const std::vector<Member> siblings = members(*object);
  if (siblings.empty()) {
    const std::string indent = indent_at(object->begin);
    text_.replace(object->begin, object->end - object->begin,
                  fmt::format("{{\n{0}{1}{2}\n{0}}}", indent, indent.empty() ? "  " : indent, member));
  } else {
    // The new member gets the same line break and indent as the last one.
    const Member& last = siblings.back();
    const std::size_t gap = text_.find_last_not_of(kBlanks, last.begin - 1) + 1;
    text_.insert(last.value.end, ',' + text_.substr(gap, last.begin - gap) + member);
  }
}

void JsonText::erase(const Strings& key) {
  const auto object = locate(parent(key));
  if (!object) return;
  const std::vector<Member> all = members(*object);
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (all[index].name != key.back()) continue;
    Span cut{object->begin + 1, object->end - 1};
    if (index > 0) {
      cut = {all[index - 1].value.end, all[index].value.end};
    } else if (all.size() > 1) {
      cut = {all[0].begin, all[1].begin};
    }
    text_.erase(cut.begin, cut.end - cut.begin);
    return;
  }
}

}  // namespace accel::configure
