#include "configure/toml_text.hpp"

#include <toml++/toml.h>

#include <sstream>

#include "configure/lines.hpp"
#include "model/refusal.hpp"

namespace accel::configure {
namespace {

struct Statement {
  std::string lines;
  Key table;  // the header in force, or the one that this is
  Key key;    // in full; empty for comments and blank lines
};

bool starts_with(const Key& key, const Key& table) {
  return key.size() >= table.size() && std::equal(table.begin(), table.end(), key.begin());
}

Key relative(const Key& key, const Key& table) {
  return {key.data() + table.size(), key.data() + key.size()};
}

std::string literal_of(const toml::node& node) {
  std::ostringstream text;
  text << toml::toml_formatter(node, toml::format_flags::allow_unicode_strings);
  return text.str();
}

Strings strings_of(const toml::node& node) {
  if (const auto* text = node.as_string()) return {text->get()};
  Strings strings;
  if (const auto* array = node.as_array()) {
    for (const toml::node& element : *array) {
      if (const auto* text = element.as_string()) strings.push_back(text->get());
    }
  }
  return strings;
}

// The key that a document of one statement spells.
Key key_of(const toml::table& document) {
  Key key;
  for (const auto* table = &document; table != nullptr && !table->empty() && !table->is_inline();) {
    const auto entry = table->begin();
    key.emplace_back(entry->first.str());
    table = entry->second.as_table();
  }
  return key;
}

// A statement is the fewest lines that parse alone, so the library decides where strings and arrays end.
std::vector<Statement> statements_of(const std::string& text) {
  std::vector<Statement> statements;
  Key table;
  std::string pending;
  for (const std::string& line : lines_of(text)) {
    const toml::parse_result parsed = toml::parse(pending += line);
    if (!parsed) continue;
    Key key = key_of(parsed.table());
    if (trim(pending).starts_with('[')) {
      table = key;
    } else if (!key.empty()) {
      key = table + key;
    }
    statements.push_back({std::exchange(pending, {}), table, key});
  }
  return statements;
}

std::string text_of(const std::vector<Statement>& statements) {
  std::string text;
  for (const Statement& statement : statements) text += statement.lines;
  return text;
}

}  // namespace

std::string toml_string(const std::string& text) { return literal_of(toml::value(text)); }

std::string toml_array(const Strings& texts) {
  Strings literals;
  for (const std::string& text : texts) literals.push_back(toml_string(text));
  return '[' + join(literals, ", ") + ']';
}

std::string toml_key(const Key& key) {
  const auto needs_quotes = [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c != '-'; };
  Strings parts;
  for (const std::string& part : key) {
    parts.push_back(part.empty() || has(part, needs_quotes) ? toml_string(part) : part);
  }
  return join(parts, ".");
}

Key operator+(Key table, const Key& key) {
  append(table, key);
  return table;
}

Values below(const Values& values, const Key& table) {
  Values result;
  for (const auto& [key, value] : values) {
    if (starts_with(key, table)) result[relative(key, table)] = value;
  }
  return result;
}

std::string string_at(const Values& values, const Key& key) {
  const auto found = values.find(key);
  return found == values.end() || found->second.strings.empty() ? "" : found->second.strings.front();
}

std::string toml_tables(const Key& table, const Values& values) {
  std::map<Key, std::string> bodies;
  for (const auto& [key, value] : values) {
    bodies[table + parent(key)] += fmt::format("  {} = {}\n", toml_key({key.back()}), value.literal);
  }
  std::string text;
  for (const auto& [header, body] : bodies) text += fmt::format("[{}]\n{}", toml_key(header), body);
  return text;
}

Values parse_toml(const std::string& text, const std::string& path) {
  const toml::parse_result parsed = toml::parse(text);
  if (!parsed) {
    throw Refusal("{}:{} is not valid TOML: {}", path, parsed.error().source().begin.line,
                  printable(parsed.error().description()));
  }
  Values values;
  std::vector<std::pair<Key, const toml::node*>> pending{{{}, &parsed.table()}};
  while (!pending.empty()) {
    const auto [key, node] = pending.back();
    pending.pop_back();
    if (const auto* table = node->as_table()) {
      for (const auto& [name, child] : *table) {
        pending.emplace_back(key + Key{std::string(name.str())}, &child);
      }
    } else {
      values[key] = {literal_of(*node), strings_of(*node),
                     fmt::format("{}:{}", path, node->source().begin.line)};
    }
  }
  return values;
}

bool mentions(const std::string& text, const Key& key) {
  return has(statements_of(text),
             [&](const Statement& statement) { return starts_with(statement.key, key); });
}

std::string rewrite_below(const std::string& text, const Key& key, Rewrite rewrite) {
  if (!mentions(text, key)) return text;
  std::vector<Statement> statements = statements_of(text);
  for (Statement& statement : statements) {
    if (starts_with(statement.key, key)) statement.lines = rewrite(statement.lines);
  }
  return text_of(statements);
}

std::string with_value(const std::string& text, const Key& key, const std::string& literal, Rewrite rewrite) {
  const Key table = parent(key);
  std::vector<Statement> statements = statements_of(text);
  // It follows its commented-out default, else its table's header, else a dotted key that opens its table.
  Statement* anchor = nullptr;
  for (Statement& statement : statements) {
    const bool is_default = statement.table == table && statement.lines.starts_with('#' + key.back() + " =");
    const bool opens_table = starts_with(statement.key, table) && starts_with(table, statement.table);
    if (is_default || (anchor == nullptr && !table.empty() && opens_table)) anchor = &statement;
  }
  const std::string line =
      toml_key(relative(key, anchor != nullptr ? anchor->table : table)) + " = " + literal;
  if (anchor != nullptr) {
    anchor->lines += rewrite(line + '\n');
    return text_of(statements);
  }
  if (table.empty()) return rewrite(line + '\n') + text;
  return text_of(statements) + rewrite(fmt::format("[{}]\n{}\n", toml_key(table), line));
}

}  // namespace accel::configure
