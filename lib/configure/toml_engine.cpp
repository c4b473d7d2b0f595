#include "configure/toml_engine.hpp"

#include <glob.h>

#include "configure/lines.hpp"
#include "model/refusal.hpp"

namespace accel::configure {
namespace {

void overlay(Values& values, const Values& newer, const Key& table = {}) {
  for (const auto& [key, value] : newer) values[table + key] = value;
}

Values values_in(const Layer& layer, const std::string& text) {
  return below(parse_toml(text, layer.path), layer.table);
}

Change restoration(const Layer& layer) {
  const std::string original = original_of(layer);
  return {layer.path, original, read_config(layer.path).empty() ? "" : original, layer.skeleton};
}

std::string nothing(std::string_view /*lines*/) { return {}; }

// An inline table cannot be extended or edited by lines.
void verify(const std::string& text, const Layer& layer) {
  try {
    parse_toml(text, layer.path);
  } catch (const Refusal&) {
    throw Refusal("{}: cannot edit {} as it is written; use [headers] in place of inline {{tables}} there",
                  layer.path, toml_key(layer.table));
  }
}

}  // namespace

std::string original_of(const Layer& layer) {
  const std::string text = read_config(layer.path);
  return trim(text).empty() ? layer.skeleton : without_our_edit(text, layer.path);
}

Strings files_matching(const std::string& pattern) {
  glob_t found{};
  ::glob(pattern.c_str(), GLOB_MARK, nullptr, &found);
  Strings paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  std::erase_if(paths, [](const std::string& path) { return path.ends_with('/'); });
  return paths;
}

Values TomlEngine::in_force() const {
  Values values;
  for (const Layer& layer : layers) overlay(values, values_in(layer, read_config(layer.path)));
  return values;
}

Values TomlEngine::without_us() const {
  Values values;
  for (const Layer& layer : layers) overlay(values, values_in(layer, original_of(layer)));
  return values;
}

Values TomlEngine::registration(const Strings& names, const Values& common, const Values& fixed,
                                const Options& options, Proposal& proposal) const {
  const Values current = in_force();
  const Values earlier = without_us();
  Values result;
  for (const std::string& name : names) {
    const Key entry{"runtimes", name};
    if (const Values held = below(current, entry); !held.empty()) {
      claim(name, string_at(held, program_key), held.begin()->second.where, options, proposal);
    }
    overlay(result, common, entry);
    overlay(result, below(earlier, entry), entry);
    overlay(result, fixed, entry);
  }
  if (options.set_as_default || string_at(current, {default_key}) == kDefaultName) {
    result[{default_key}] = {toml_string(kDefaultName)};
  }
  return result;
}

std::vector<Change> TomlEngine::registered_in(const Layer& target, Values registration) const {
  const std::string original = original_of(target);
  std::string text = original;
  for (const char* name : kRuntimeNames) {
    text = rewrite_below(text, target.table + Key{"runtimes", name}, commented_out);
  }
  if (const auto chosen = registration.extract({default_key})) {
    const Key key = target.table + chosen.key();
    text = with_value(rewrite_below(text, key, commented_out), key, chosen.mapped().literal, fenced);
  }
  text = with_fenced(text, toml_tables(target.table, registration));
  verify(text, target);

  std::vector<Change> changes{{target.path, original, text, target.skeleton}};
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
    if (is_gone(string_at(values_in(layer, change.text), {default_key}))) {
      change.text = rewrite_below(change.text, layer.table + Key{default_key}, nothing);
    }
  }
  return changes;
}

}  // namespace accel::configure
