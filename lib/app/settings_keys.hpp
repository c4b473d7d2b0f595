#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/settings.hpp"

namespace accel {

// What a string, or each string of a list, must be.
struct TextRule {
  std::string description;
  // The value to store, or nothing if the text is not allowed.
  std::function<std::optional<std::string>(const std::string&)> accept;
};

struct SettingKey {
  std::string name;
  std::variant<bool*, std::string*, Strings*, Size*> target;
  TextRule rule;
};

// Every key of the settings file, pointing into `settings`.
std::vector<SettingKey> setting_keys(Settings& settings);

}  // namespace accel
