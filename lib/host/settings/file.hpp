#pragma once

#include <string>
#include <string_view>

#include "host/settings/keys.hpp"
#include "host/vendor.hpp"

namespace accel {

Settings default_settings(const Vendors& vendors);

// `path` is for messages.
SettingsFile parse_settings(std::string_view text, const std::string& path, const Vendors& vendors);
// Reads one more file over `file`.
void add_settings(std::string_view text, const std::string& path, const Vendors& vendors, SettingsFile& file);
// Reads `path`, and then the drop-ins beside it.
SettingsFile load_settings(const Vendors& vendors, const std::string& path = std::string(kSettingsPath));

// The refusal of an unknown name offers the nearest known one.
const SettingKey& key_named(const std::vector<SettingKey>& keys, const std::string& name);

// The low-level runtime that `accel-ctk configure` found the engine using. Empty if it noted none.
Strings load_engine_runtimes(const std::string& engine);

}  // namespace accel
