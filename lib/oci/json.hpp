#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "base/problem.hpp"
#include "base/text.hpp"

namespace accel {

using Json = nlohmann::json;

// Refuses malformed text, anything but an object, and nesting beyond 128 levels. `name` is for messages.
Json parse_json(std::string_view text, std::string_view name);

// Bytes that are not UTF-8 become U+FFFD. With an indent, the text ends in a newline.
std::string to_text(const Json& value, int indent = -1);

// The value at a path such as "linux/resources", or null. Go's encoder writes null for an empty list, so null
// and absent are the same here.
const Json& at(const Json& object, std::string_view path);

inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

// The library's message without its "[json.exception.…]" tag.
std::string reason_of(const Json::exception& error);

struct WrongType : Error {
  WrongType(std::string_view path, std::string_view cause);
};

// An absent value is an empty one. `name` is for messages.
template <typename Value>
Value json_as(const Json& value, std::string_view name) try {
  // The library would cast it to an integer, which is undefined if it does not fit.
  if (has(value, [](const Json& item) { return item.is_number_float(); }))
    throw WrongType(name, "it has a fraction or an exponent");
  return value.is_null() ? Value{} : value.get<Value>();
} catch (const Json::exception& error) {
  throw WrongType(name, reason_of(error));
}

template <typename Value>
Value value_at(const Json& object, std::string_view path) {
  return json_as<Value>(at(object, path), path);
}

inline std::string text_at(const Json& object, std::string_view path) {
  return value_at<std::string>(object, path);
}

}  // namespace accel
