#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/text.hpp"

namespace accel {

// What a setting's string, or each string of its list, must be.
struct TextRule {
  std::string description;
  // The value to store, or nothing if the text is not allowed.
  std::function<std::optional<std::string>(const std::string&)> accept;
};

TextRule any_text();
TextRule one_of(const Strings& words);
TextRule absolute_path();
TextRule optional_path();

}  // namespace accel
