#pragma once

#include <map>

#include "host/settings/keys.hpp"
#include "oci/json.hpp"
#include "sys/fd.hpp"

// The spellings of a setting's value, and the drop-in that stores one.
namespace accel::ctk {

Json setting_json(const SettingKey& key);
// As it is written in a file.
std::string setting_literal(const SettingKey& key);
// As `config set` takes it.
std::string setting_as_typed(const SettingKey& key);

// The literal that the typed text most likely means. The reader of the settings then judges it.
std::string literal_from_typed(const SettingKey& key, const std::string& typed);

// Writes TOML literals into the drop-in of `config set`, all or none. An empty literal removes the key.
// `lock` is that of `configure::lock_out_other_runs`.
void store_settings(const Fd& lock, const std::map<std::string, std::string>& literals);
std::string default_literal(const std::string& name);

// By key, the settings that are well formed but that no container could be started with. For a file that may
// be another host's, this host's devices and programs are not looked at.
std::map<std::string, Problem> unworkable_settings(const SettingsFile& file, bool is_for_this_host);

}  // namespace accel::ctk
