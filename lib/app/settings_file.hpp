#pragma once

#include <string>
#include <string_view>

#include "model/settings.hpp"

namespace accel {

// Reading never throws, so that a broken file cannot stop `kill` or `delete`. What could be read is used.
struct SettingsFile {
  Settings settings;
  Strings errors;
  Strings unknown_keys;  // As whole messages.

  // For whoever is about to grant something: the unread part may be a restriction.
  void require_valid() const;
};

SettingsFile parse_settings(std::string_view text, const std::string& path);
SettingsFile load_settings();

}  // namespace accel
