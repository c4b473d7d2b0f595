#pragma once

#include <map>
#include <string>

#include "base/text.hpp"

// TOML as text, edited a statement at a time so that comments and layout stay.
namespace accel::configure {

// The names that lead to a value in a TOML file, outermost first.
using Key = Strings;

inline Key parent(const Key& key) { return {key.begin(), key.end() - 1}; }

struct Value {
  std::string literal;  // as TOML
  Strings strings;      // of a string or an array of them
  std::string where;    // FILE:LINE

  bool operator==(const Value& other) const { return literal == other.literal; }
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
bool is_toml(const std::string& text);

// A header, a key with its value, a comment or a blank line.
struct Statement {
  std::string lines;
  Key table;  // the header in force, or the one that this is
  Key key;    // in full; empty for anything but a header or a key
};
std::vector<Statement> statements_of(const std::string& text);
std::string text_of(const std::vector<Statement>& statements);

bool mentions(const std::string& text, const Key& key);

using Rewrite = std::string (*)(std::string_view lines);
// Rewrites every statement at or below `key`.
std::string rewrite_below(const std::string& text, const Key& key, Rewrite rewrite);
// Gives `key` a value: in the line that sets it, or else in a new one before the first header. An empty
// `literal` removes the line.
std::string with_line(const std::string& text, const Key& key, const std::string& literal);
// Adds keys that the text lacks to `table`, in lines that pass through `rewrite`.
std::string with_values(const std::string& text, const Key& table, const Values& values, Rewrite rewrite);

}  // namespace accel::configure
