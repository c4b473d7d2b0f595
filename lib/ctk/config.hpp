#pragma once

#include <map>

#include "base/text.hpp"

// `accel-ctk config`
namespace accel::ctk {

// `name` may be a key, a table or empty.
void config_get(const std::string& name, bool as_json);
// `typed` is a value as people type it: with or without quotes, and a list with or without brackets.
void config_set(const std::string& name, const std::string& typed);
void config_unset(const std::string& name);
// Without a `path`, checks all of the host's files. Returns whether they are right.
bool config_check(const std::string& path);

// Writes TOML literals into the drop-in of `config set`, all or none. An empty literal removes the key.
void store_settings(const std::map<std::string, std::string>& literals);
std::string default_literal(const std::string& name);

}  // namespace accel::ctk
