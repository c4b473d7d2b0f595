#pragma once

#include <map>
#include <string>

#include "configure/key.hpp"

// TOML as text, edited a statement at a time so that comments and layout stay.
namespace accel::configure {

struct Value {
  std::string literal;  // as TOML
  Strings strings;      // of a string or an array of them
  std::string where;    // FILE:LINE
};
using Values = std::map<Key, Value>;

std::string toml_string(const std::string& text);
std::string toml_array(const Strings& texts);
std::string toml_key(const Key& key);

Key operator+(Key table, const Key& key);
// What is at or below `table`, with the keys made relative to it.
Values below(const Values& values, const Key& table);
// Empty if the key is absent or holds no string.
std::string string_at(const Values& values, const Key& key);
// The values as tables below `table`.
std::string toml_tables(const Key& table, const Values& values);

// Refuses text that is not TOML.
Values parse_toml(const std::string& text, const std::string& path);

// The rest need text that parses.
bool mentions(const std::string& text, const Key& key);

using Rewrite = std::string (*)(std::string_view lines);
// Rewrites every statement at or below `key`.
std::string rewrite_below(const std::string& text, const Key& key, Rewrite rewrite);
// Adds a key that the text lacks to its table, in lines that pass through `rewrite`.
std::string with_value(const std::string& text, const Key& key, const std::string& literal, Rewrite rewrite);

}  // namespace accel::configure
