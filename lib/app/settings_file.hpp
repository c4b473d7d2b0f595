#pragma once

#include <string>
#include <string_view>

#include "model/settings.hpp"

namespace accel {

// Reading never throws, so that a broken file cannot stop `kill` or `delete`. What could be read is used.
struct SettingsFile {
  Settings settings;
  bool sets_runtimes = false;  // Otherwise each engine keeps its own low-level runtime.
  Strings errors;
  Strings unknown_keys;  // As whole messages.

  // For whoever is about to grant something: the unread part may be a restriction.
  void require_valid() const;
};

SettingsFile parse_settings(std::string_view text, const std::string& path);
SettingsFile load_settings();

// The low-level runtime that `accel-ctk configure` found the engine using. Empty if it noted none.
Strings load_engine_runtimes(const std::string& engine);

}  // namespace accel
