#pragma once

#include <string>
#include <variant>
#include <vector>

#include "host/vendor.hpp"

namespace accel {

struct SettingKey {
  std::string name;
  std::variant<bool*, std::string*, Strings*, Size*, std::uint64_t*> target;
  TextRule rule;
};

// For messages, as in "true or false".
std::string allowed_values(const SettingKey& key);

// Every key of the settings file, pointing into `settings`.
std::vector<SettingKey> setting_keys(Settings& settings, const Vendors& vendors);

}  // namespace accel
