#include "configure/engines/toml_engine.hpp"

#include <set>

#include "base/problem.hpp"
#include "configure/edit/lines.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

void overlay(Values& values, const Values& newer, const Key& table = {}) {
  for (const auto& [key, value] : newer) values[table + key] = value;
}

Values values_in(const Layer& layer, const std::string& text) {
  return below(parse_toml(text, layer.path), layer.table);
}

std::string nothing(std::string_view /*lines*/) { return {}; }

// Finds the keys that somebody added below a header of ours. Without our lines they would join another table.
std::vector<Statement*> stray_keys(std::vector<Statement>& statements, const std::string& path) {
  std::set<Key> surviving;
  for (const Statement& statement : statements_of(without_our_edit(text_of(statements), path)))
    surviving.insert(statement.key);
  std::vector<Statement*> strays;
  bool inside = false;
  for (Statement& statement : statements) {
    if (begins_fence(statement.lines) || ends_fence(statement.lines)) inside = begins_fence(statement.lines);
    if (!inside && !statement.key.empty() && !surviving.contains(statement.key)) strays.push_back(&statement);
  }
  return strays;
}

bool has_our_edit(const std::string& text, const Layer& layer) {
  return without_our_edit(text, layer.path) != text;
}

void refuse_stray_keys(const Layer& layer) {
  const std::string text = read_config(layer.path);
  if (!has_our_edit(text, layer)) return;
  std::vector<Statement> statements = statements_of(text);
  if (const auto strays = stray_keys(statements, layer.path); !strays.empty()) {
    const Statement* stray = strays.front();
    throw Error("{}: {} comes after the lines that accel-ctk wrote, so it is part of [{}]", layer.path,
                excerpt(stray->key.back()), excerpt(toml_key(stray->table)))
        .with_remedy("move it under a [header] of its own, outside those lines");
  }
}

}  // namespace

std::string original_of(const Layer& layer) {
  std::string text = read_config(layer.path);
  if (trim(text).empty()) return layer.skeleton;
  if (!has_our_edit(text, layer)) return text;
  std::vector<Statement> statements = statements_of(text);
  for (Statement* stray : stray_keys(statements, layer.path)) {
    std::string comment =
        fmt::format("# This was in [{}], which accel-ctk removed:\n", toml_key(stray->table));
    for (const std::string& line : lines_of(stray->lines)) comment += "# " + line;
    stray->lines = comment;
  }
  return without_our_edit(text_of(statements), layer.path);
}

Change restoration(const Layer& layer) {
  const std::string current = read_config(layer.path);
  const std::string original = original_of(layer);
  return {layer.path, original, trim(current).empty() ? current : original, layer.skeleton, layer.backup};
}

Change edit_of(const Layer& layer, const std::string& text) {
  refuse_stray_keys(layer);
  // An inline table cannot be extended or edited by lines.
  if (!is_toml(text)) {
    throw Error("{}: cannot edit {} as it is written", layer.path, toml_key(layer.table))
        .with_remedy("use [headers] in place of inline {{tables}} there");
  }
  // Tables that were added after ours are no reason to move our lines, and so to restart the engine.
  const std::string current = read_config(layer.path);
  const bool means_the_same = parse_toml(current, layer.path) == parse_toml(text, layer.path);
  return {layer.path, original_of(layer), means_the_same ? current : text, layer.skeleton, layer.backup};
}

Strings files_matching(const std::string& pattern) {
  Strings paths = matches_of(pattern);
  std::erase_if(paths, [](const std::string& path) { return static_cast<bool>(find_directory(path)); });
  return paths;
}

Values TomlEngine::in_force() const {
  Values values;
  for (const Layer& layer : layers) overlay(values, values_in(layer, read_config(layer.path)));
  return values;
}

Values TomlEngine::without_us() const {
  Values values;
  for (const Layer& layer : layers) {
    Values own = values_in(layer, original_of(layer));
    // A generated file repeats what we wrote elsewhere, without our markers.
    for (const auto& runtime : layer.generated ? programs_in(own) : Programs{}) {
      if (!is_our_runtime(runtime.second)) continue;
      std::erase_if(
          own, [&](const auto& item) { return item.first.size() > 1 && item.first[1] == runtime.first; });
    }
    overlay(values, own);
  }
  return values;
}

TomlEngine::Programs TomlEngine::programs_in(const Values& values) const {
  Programs programs;
  for (const auto& [key, value] : below(values, {"runtimes"})) {
    if (key.empty()) continue;
    std::string& program = programs[key[0]];
    if (Key(key.begin() + 1, key.end()) == program_key && !value.strings.empty()) program = value.strings[0];
  }
  return programs;
}

Values TomlEngine::registration(Strings names, const Values& common, const Values& fixed,
                                const std::string& ours, const Options& options, Proposal& proposal) const {
  const Values current = in_force();
  const Values earlier = without_us();
  Programs programs = programs_in(current);
  // A vendor's runtime can have any name. One that an earlier run took over stays ours.
  for (const auto& [name, program] : programs_in(earlier)) {
    if (is_vendors_runtime(program) && !contains(kRuntimeNames, name) &&
        (options.replace || is_our_runtime(programs[name])))
      names.push_back(name);
  }
  Values result;
  for (const std::string& name : names) {
    const Key entry{"runtimes", name};
    // An entry that only our own lines have is ours, whatever it runs.
    if (const Values held = below(current, entry); !held.empty() && !below(earlier, entry).empty()) {
      claim(name, string_at(held, program_key), held.begin()->second.where, options, proposal);
    }
    overlay(result, common, entry);
    overlay(result, below(earlier, entry), entry);
    overlay(result, fixed, entry);
    const std::string program = program_for_name(name, ours);
    result[entry + program_key] = {program_key.empty() ? toml_array({program}) : toml_string(program),
                                   {program}};
  }
  const std::string chosen = string_at(current, {default_key});
  if (options.set_as_default) {
    result[{default_key}] = {toml_string(options.default_name)};
  } else if (chosen == kDefaultName ||
             (contains(kRuntimeNames, chosen) && chosen != string_at(earlier, {default_key}))) {
    result[{default_key}] = {toml_string(chosen)};  // An earlier run chose it.
  }
  std::erase_if(programs, [&](const auto& other) {
    return contains(names, other.first) || is_our_runtime(other.second);
  });
  proposal.other_runtimes = programs;
  proposal.is_default = options.set_as_default || contains(names, chosen);
  return result;
}

std::string TomlEngine::with_entries(std::string text, const Key& table, Values entries) const {
  for (const auto& runtime : programs_in(entries))
    text = rewrite_below(text, table + Key{"runtimes", runtime.first}, commented_out);
  // The table may have a header already, and TOML allows no second one.
  Values own_keys = entries;
  std::erase_if(own_keys, [](const auto& item) { return item.first.size() > 1; });
  for (const auto& item : own_keys) {
    text = rewrite_below(text, table + item.first, commented_out);
    entries.erase(item.first);
  }
  return with_fenced(with_values(text, table, own_keys, fenced), toml_tables(table, entries));
}

std::vector<Change> TomlEngine::registered_in(const Layer& target, Values registration) const {
  std::vector<Change> changes{
      edit_of(target, with_entries(original_of(target), target.table, std::move(registration)))};
  for (const Layer& layer : layers) {
    if (layer.path != target.path && !layer.generated) changes.push_back(restoration(layer));
  }
  return changes;
}

std::vector<Change> TomlEngine::unregistered() const {
  const Values remaining = without_us();
  const auto is_gone = [&](const std::string& name) {
    const Values entry = below(remaining, {"runtimes", name});
    return contains(kRuntimeNames, name) && (entry.empty() || is_our_runtime(string_at(entry, program_key)));
  };
  const bool was_registered = has(layers, [](const Layer& layer) {
    return read_config(layer.path).find(kRuntimeProgram) != std::string::npos;
  });
  std::vector<Change> changes;
  for (const Layer& layer : layers) {
    if (layer.generated) continue;
    // Tools that rewrite these files drop our comments, and an engine does not start without its default.
    Change& change = changes.emplace_back(restoration(layer));
    for (const char* name : kRuntimeNames) {
      if (is_gone(name)) {
        change.text = rewrite_below(change.text, layer.table + Key{"runtimes", name}, nothing);
      }
    }
    // Where we never were, a vendor's name may be defined in a file that this run does not read.
    const std::string chosen = string_at(values_in(layer, change.text), {default_key});
    if (is_gone(chosen) && (chosen == kDefaultName || was_registered)) {
      change.text = rewrite_below(change.text, layer.table + Key{default_key}, nothing);
    }
  }
  return changes;
}

Values TomlEngine::kept_entries(const Options& options, const std::string& low_level_runtime,
                                Proposal& proposal) const {
  const Values current = in_force();
  Programs returning = programs_in(without_us());
  Values kept;
  for (const auto& [name, program] : programs_in(current)) {
    const bool is_ours = is_our_runtime(program) || program != returning[name];
    const bool returns = is_on_host(returning[name]) && !is_our_runtime(returning[name]);
    if (!is_ours || returns || !contains(options.names_in_use, name)) continue;
    const Key entry{"runtimes", name};
    overlay(kept, below(current, entry), entry);
    proposal.kept_names.push_back(name);
    if (!is_our_runtime(program)) continue;  // An earlier removal has chosen it.
    kept[entry + program_key] = {
        program_key.empty() ? toml_array({low_level_runtime}) : toml_string(low_level_runtime),
        {low_level_runtime}};
  }
  return kept;
}

std::vector<Change> TomlEngine::unregistered(const Layer& target, const Values& kept) const {
  std::vector<Change> changes = unregistered();
  if (kept.empty()) return changes;
  std::string text = original_of(target);
  for (const Change& change : changes) {
    if (change.path == target.path && !trim(change.text).empty()) text = change.text;
  }
  std::erase_if(changes, [&](const Change& change) { return change.path == target.path; });
  changes.insert(changes.begin(), edit_of(target, with_entries(text, target.table, kept)));
  return changes;
}

}  // namespace accel::configure
