#pragma once

#include <string>
#include <string_view>

#include "host/vendor.hpp"

namespace accel {

Settings default_settings(const Vendors& vendors);

// `path` is for messages.
SettingsFile parse_settings(std::string_view text, const std::string& path, const Vendors& vendors);
SettingsFile load_settings(const Vendors& vendors);

// The low-level runtime that `accel-ctk configure` found the engine using. Empty if it noted none.
Strings load_engine_runtimes(const std::string& engine);

}  // namespace accel
