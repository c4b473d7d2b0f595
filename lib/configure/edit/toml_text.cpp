#include "configure/edit/toml_text.hpp"

#include <toml++/toml.h>

#include <sstream>

#include "base/problem.hpp"
#include "base/toml_limit.hpp"
#include "configure/edit/lines.hpp"

namespace accel::configure {
namespace {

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

// A statement ends with the first line break outside a string, an array or an inline table.
std::size_t end_of_statement(std::string_view text, std::size_t begin) {
  int depth = 0;
  for (std::size_t at = begin; at < text.size(); ++at) {
    if (text[at] == '"' || text[at] == '\'') {
      at = end_of_string(text, at) - 1;
    } else if (text[at] == '#') {
      at = std::min(text.find('\n', at), text.size()) - 1;
    } else if (text[at] == '\n' && depth <= 0) {
      return at + 1;
    } else {
      depth += (text[at] == '[' || text[at] == '{' ? 1 : 0) - (text[at] == ']' || text[at] == '}' ? 1 : 0);
    }
  }
  return text.size();
}

}  // namespace

std::vector<Statement> statements_of(const std::string& text) {
  std::vector<Statement> statements;
  Key table;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    end = end_of_statement(text, begin);
    std::string lines = text.substr(begin, end - begin);
    if (!lines.ends_with('\n')) lines += '\n';
    const toml::parse_result parsed = toml::parse(lines);
    Key key = parsed ? key_of(parsed.table()) : Key{};
    if (trim(lines).starts_with('[')) {
      table = key;
    } else if (!key.empty()) {
      key = table + key;
    }
    statements.push_back({std::move(lines), table, key});
  }
  return statements;
}

std::string text_of(const std::vector<Statement>& statements) {
  std::string text;
  for (const Statement& statement : statements) text += statement.lines;
  return text;
}

std::string toml_string(const std::string& text) {
  std::string literal = literal_of(toml::value(text));
  // The library drops the bytes that TOML cannot hold.
  const toml::parse_result parsed = toml::parse("text = " + literal);
  if (!parsed || parsed["text"].value_or(std::string()) != text)
    throw Error("\"{}\" is not UTF-8, which a TOML file must be", excerpt(text));
  return literal;
}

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
  refuse_deep_toml(text, path);
  const toml::parse_result parsed = toml::parse(text);
  if (!parsed) {
    throw Error("{}:{} is not valid TOML: {}", path, parsed.error().source().begin.line,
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

bool is_toml(const std::string& text) { return static_cast<bool>(toml::parse(text)); }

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

std::string with_line(const std::string& text, const Key& key, const std::string& literal) {
  std::vector<Statement> statements = statements_of(text);
  const auto line_in = [&](const Key& table) {
    return literal.empty() ? "" : fmt::format("{} = {}\n", toml_key(relative(key, table)), literal);
  };
  for (Statement& statement : statements) {
    if (statement.key != key) continue;
    statement.lines = line_in(statement.table);
    return text_of(statements);
  }
  // TOML lets no dotted key add to a table that has a header.
  for (Statement& header : statements) {
    if (header.table.empty() || header.table != parent(key)) continue;
    header.lines += line_in(header.table);
    return text_of(statements);
  }
  const auto first_header =
      std::find_if(statements.begin(), statements.end(), [](const Statement& s) { return !s.table.empty(); });
  statements.insert(first_header, {line_in({})});
  return text_of(statements);
}

std::string with_values(const std::string& text, const Key& table, const Values& values, Rewrite rewrite) {
  if (values.empty()) return text;
  std::vector<Statement> statements = statements_of(text);
  // They follow their table's header, or else a dotted key that opens their table.
  Statement* anchor = nullptr;
  for (Statement& statement : statements) {
    const bool opens_table = starts_with(statement.key, table) && starts_with(table, statement.table);
    if (anchor == nullptr && !table.empty() && opens_table) anchor = &statement;
  }
  std::string lines;
  for (const auto& [key, value] : values) {
    lines +=
        fmt::format("{} = {}\n", toml_key(relative(table + key, anchor != nullptr ? anchor->table : table)),
                    value.literal);
  }
  if (anchor != nullptr) {
    anchor->lines += rewrite(lines);
    return text_of(statements);
  }
  if (table.empty()) return rewrite(lines) + text;
  return text_of(statements) + rewrite(fmt::format("[{}]\n{}", toml_key(table), lines));
}

}  // namespace accel::configure
