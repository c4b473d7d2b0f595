#pragma once

#include "host/settings_keys.hpp"
#include "oci/json.hpp"

// The spellings of a setting's value.
namespace accel::ctk {

Json setting_json(const SettingKey& key);
// As it is written in a file.
std::string setting_literal(const SettingKey& key);
// As `config set` takes it.
std::string setting_as_typed(const SettingKey& key);

// The literal that the typed text most likely means. The reader of the settings then judges it.
std::string literal_from_typed(const SettingKey& key, const std::string& typed);

}  // namespace accel::ctk
