#include "admin/cdi.hpp"
#include "admin/settings.hpp"
#include "admin/terminal.hpp"
#include "app/report.hpp"
#include "app/vendors.hpp"
#include "ctk/commands/commands.hpp"
#include "ctk/vendor_list.hpp"
#include "host/settings/file.hpp"
#include "sys/file.hpp"

namespace accel::ctk {
namespace {

// People type keys as other tools spell them, too.
std::string canonical_key(const std::string& typed) { return join(split(lower(typed), "-"), "_"); }

std::string origin_of(const SettingsFile& file, const std::string& name) {
  return file.origins.contains(name) ? file.origins.at(name).place : "default";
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

void config_set(const std::string& name, const std::string& typed) {
  Settings settings = default_settings(vendors());
  const SettingKey key = key_named(setting_keys(settings, vendors()), canonical_key(name));
  store_settings(configure::lock_out_other_runs(), {{key.name, literal_from_typed(key, typed)}});
  print_outcome(key.name);
}

void config_unset(const std::string& name) {
  Settings settings = default_settings(vendors());
  const SettingKey key = key_named(setting_keys(settings, vendors()), canonical_key(name));
  store_settings(configure::lock_out_other_runs(), {{key.name, ""}});
  print_outcome(key.name);
}

void config_import() {
  const Fd lock = configure::lock_out_other_runs();
  configure::ImportedSettings all;
  for (const VendorTools& tools : vendor_tools()) try {
      if (tools.settings_source.find_file == nullptr) continue;
      configure::ImportedSettings imported;
      tools.settings_source.read_file(tools.settings_source.find_file({}), imported);
      all.values.merge(imported.values);
      append(all.notes, imported.notes);
      append(all.files, imported.files);
    } catch (const Error& error) {
      // Serving the vendor without its restriction would lift it.
      const std::string reason = fmt::format("{}, then run `accel-ctk config import`", error.what());
      all.values[{std::string(tools.info->name), "refusal"}] = {
          configure::toml_string(reason), {}, tools.settings_source.find_file({})};
      all.notes.push_back(fmt::format("Requests for {} devices are refused: {}.", tools.info->title, reason));
    }
  configure::Proposal proposal;
  configure::add_imported_settings(all, std::string(kSettingsPath), proposal);
  ::umask(022);  // Rootless engines read the settings too.
  for (const configure::Change& change : proposal.changes) {
    const std::string difference = configure::difference(change);
    configure::commit(change);
    print(difference);
  }
  for (const std::string& note : proposal.notes) print("Note: " + printable(note) + "\n");
  Problems warnings;
  refresh_cdi_files(warnings);
  report_warnings("accel-ctk", warnings);
}

bool config_check(const std::string& path) {
  const SettingsFile file =
      path.empty() ? load_settings(vendors()) : parse_settings(read_file(path), path, vendors());
  Problems problems = file.errors;
  append(problems, file.unknown_keys);
  for (const auto& [key, problem] : unworkable_settings(file, /*is_for_this_host=*/path.empty()))
    problems.push_back(problem.with_prefix(origin_of(file, key) + ": "));
  for (const Problem& problem : problems) write_line(STDERR_FILENO, printable(problem.text()));
  if (problems.empty()) print(path.empty() ? "The settings are valid.\n" : printable(path) + " is valid.\n");
  return problems.empty();
}

}  // namespace accel::ctk
