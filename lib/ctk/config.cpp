#include "ctk/config.hpp"

#include "app/report.hpp"
#include "app/vendors.hpp"
#include "configure/change.hpp"
#include "configure/toml_text.hpp"
#include "ctk/setting_values.hpp"
#include "ctk/terminal.hpp"
#include "host/settings_file.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel::ctk {
namespace {

constexpr const char* kOwnDropIn = "90-accel-ctk.toml";
constexpr const char* kOwnHeading =
    "# Written by `accel-ctk config set`. These values override ../config.toml.\n";

std::string own_drop_in() { return fmt::format("{}/{}", kDropInDirectory, kOwnDropIn); }

// People type keys as other tools spell them, too.
std::string canonical_key(const std::string& typed) { return join(split(lower(typed), "-"), "_"); }

std::string origin_of(const SettingsFile& file, const std::string& name) {
  return file.origins.contains(name) ? file.origins.at(name).place : "default";
}

void require_valid_value(const std::string& name, const std::string& literal) {
  const std::string label = "the value";
  const SettingsFile trial = parse_settings(name + " = " + literal, label, vendors());
  if (trial.errors.empty()) return;
  Settings settings = default_settings(vendors());
  throw Error("{} cannot be {}", name, excerpt(literal))
      .with_remedy("in a file it must be {}",
                   allowed_values(key_named(setting_keys(settings, vendors()), name)));
}

// Our line would have no effect.
void refuse_later_override(const SettingsFile& file, const std::string& name) {
  const auto origin = file.origins.find(name);
  if (origin == file.origins.end() || origin->second.is_only_default) return;
  const std::string& place = origin->second.place;
  if (place.starts_with(kDropInDirectory) && place.substr(0, place.rfind(':')) > own_drop_in()) {
    throw Error("{} sets {}, and is read after {}", place, name, kOwnDropIn).with_remedy("change it there");
  }
}

void print_outcome(const std::string& name) {
  SettingsFile file = load_settings(vendors());
  print(printable(fmt::format("{} = {}  # {}", name,
                              setting_literal(key_named(setting_keys(file.settings, vendors()), name)),
                              origin_of(file, name))) +
        "\n");
  report_warnings("accel-ctk", file.errors);
}

}  // namespace

void config_get(const std::string& name, bool as_json) {
  SettingsFile file = load_settings(vendors());
  file.require_valid();
  const std::string wanted = canonical_key(name);
  const std::vector<SettingKey> all = setting_keys(file.settings, vendors());
  std::vector<SettingKey> keys = all;
  std::erase_if(
      keys, [&](const SettingKey& key) { return !wanted.empty() && !key.name.starts_with(wanted + "."); });
  if (keys.empty() && !as_json) return print(printable(setting_as_typed(key_named(all, wanted))) + "\n");
  if (keys.empty()) keys = {key_named(all, wanted)};
  Json json = Json::object();
  std::string text;
  for (const SettingKey& key : keys) {
    json[key.name] = {{"value", setting_json(key)}, {"origin", origin_of(file, key.name)}};
    text += printable(fmt::format("{:56}  # {}", key.name + " = " + setting_literal(key),
                                  origin_of(file, key.name))) +
            "\n";
  }
  print(as_json ? to_text(json, 2) : text);
}

void store_settings(const std::map<std::string, std::string>& literals) try {
  const Fd lock = configure::lock_out_other_runs();
  const SettingsFile file = load_settings(vendors());
  std::string text = configure::read_config(own_drop_in());
  if (text.empty()) text = kOwnHeading;
  for (const auto& [name, literal] : literals) {
    if (!literal.empty()) require_valid_value(name, literal);
    if (!literal.empty()) refuse_later_override(file, name);
    text = configure::with_line(text, split(name, "."), literal);
  }
  parse_settings(text, own_drop_in(), vendors()).require_valid();
  ::umask(022);  // Rootless engines read the settings too.
  configure::commit(configure::own_file(own_drop_in(), text == kOwnHeading ? "" : text));
} catch (const SystemError& error) {
  if (error.code != EACCES) throw;
  throw error.with_remedy("run this as root");
}

std::string default_literal(const std::string& name) {
  Settings settings = default_settings(vendors());
  return setting_literal(key_named(setting_keys(settings, vendors()), name));
}

void config_set(const std::string& name, const std::string& typed) {
  Settings settings = default_settings(vendors());
  const SettingKey key = key_named(setting_keys(settings, vendors()), canonical_key(name));
  store_settings({{key.name, literal_from_typed(key, typed)}});
  print_outcome(key.name);
}

void config_unset(const std::string& name) {
  Settings settings = default_settings(vendors());
  const SettingKey key = key_named(setting_keys(settings, vendors()), canonical_key(name));
  store_settings({{key.name, ""}});
  print_outcome(key.name);
}

bool config_check(const std::string& path) {
  const SettingsFile file =
      path.empty() ? load_settings(vendors()) : parse_settings(read_file(path), path, vendors());
  Problems problems = file.errors;
  append(problems, file.unknown_keys);
  for (const Problem& problem : problems) write_line(STDERR_FILENO, printable(problem.text()));
  if (problems.empty()) print(path.empty() ? "The settings are valid.\n" : printable(path) + " is valid.\n");
  return problems.empty();
}

}  // namespace accel::ctk
