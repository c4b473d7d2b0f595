#include "configure/settings_import.hpp"

#include "base/problem.hpp"
#include "model/settings.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

// What the administrator's own files set, over the imported values if `with_defaults` is set.
Values administrators_values(const std::string& main, const std::string& drop_ins,
                             bool with_defaults = false) {
  Strings paths{main};
  for (const std::string& name : list_directory(drop_ins, is_drop_in_name))
    paths.push_back(fmt::format("{}/{}", drop_ins, name));
  Values all;
  for (const std::string& path : paths) {
    Values values = parse_toml(read_config(path), path);
    if (values[{std::string(kOnlyDefaultsKey)}].literal != "true") {
      for (const auto& [key, value] : values) all[key] = value;
    } else if (with_defaults) {
      all.merge(values);
    }
  }
  return all;
}

}  // namespace

bool VendorsFile::take(const Key& key, std::initializer_list<std::string_view> allowed_starts,
                       std::string_view type) {
  auto entry = unread_.extract(key);
  if (!entry) return false;
  last_ = entry.mapped();
  if (!starts_with_any(last_.literal, allowed_starts))
    throw Error("{}: {} must be {}", last_.where, key.back(), type);
  return true;
}

bool VendorsFile::says(const Key& key, bool wanted) {
  return take(key, {"true", "false"}, "true or false, without quotes") && (last_.literal == "true") == wanted;
}

std::optional<std::string> VendorsFile::text(const Key& key) {
  return take(key, {"\""}, "a string") ? std::optional(last_.strings[0]) : std::nullopt;
}

Strings VendorsFile::list(const Key& key) { return take(key, {"["}, "an array") ? last_.strings : Strings{}; }

void VendorsFile::refuse(std::string_view what) const {
  throw Error("{}: we cannot honour {}", last_.where, what)
      .with_remedy("remove that line to go on without it");
}

void VendorsFile::report_the_rest(const Strings& harmless) {
  for (const auto& [key, value] : unread_) {
    if (contains(harmless, key.back()) || value.literal == "false") continue;
    last_ = value;
    const std::string name = excerpt(toml_key(key));
    if (starts_with_any(key.back(), std::array{"disable-", "ignore-", "no-"})) refuse(name);
    imported_.notes.push_back(
        fmt::format("{}: {} has no counterpart here and was not imported.", value.where, name));
  }
}

void add_imported_settings(const ImportedSettings& imported, const std::string& path, Proposal& proposal) {
  append(proposal.notes, imported.notes);
  const std::string drop_ins = parent_path(path) + "/" + file_name(kDropInDirectory);
  const std::string drop_in = drop_ins + "/10-imported.toml";
  const std::string before = read_config(drop_in);
  std::string text = before;
  // A refusal lasts until the file that caused it can be imported, and a value until its file no longer gives
  // it.
  for (const auto& [key, value] : parse_toml(before, drop_in)) {
    const std::string without = with_line(text, key, "");
    const auto came_from = [&](const std::string& file) {
      const std::string note = "# from " + printable(file) + ":";
      const auto is_noted = [&](const std::string& line) { return line.find(note) != std::string::npos; };
      return std::ranges::count_if(split(without, "\n"), is_noted) <
             std::ranges::count_if(split(text, "\n"), is_noted);
    };
    if (key.back() == "refusal" || (!imported.values.contains(key) && has(imported.files, came_from)))
      text = without;
  }
  if (imported.values.empty() && text == before) return;
  const Values kept = administrators_values(path, drop_ins);
  for (const auto& [key, value] : imported.values) {
    if (const auto own = kept.find(key); own == kept.end()) {
      if (text.empty())
        text = fmt::format("# Imported from the settings of the vendors' toolkits.\n{} = true\n",
                           kOnlyDefaultsKey);
      text = with_line(text, key, value.literal + "  # from " + printable(value.where));
    } else if (own->second.literal != parse_toml("v = " + value.literal, value.where).at({"v"}).literal) {
      proposal.notes.push_back(fmt::format("{} is kept, though {} would make it {} = {}.", own->second.where,
                                           value.where, toml_key(key), value.literal));
    }
  }
  proposal.changes.insert(proposal.changes.begin(), own_file(drop_in, text));
}

Strings runtimes_in_settings() try {
  return administrators_values(std::string(kSettingsPath), std::string(kDropInDirectory),
                               /*with_defaults=*/true)[{"runtimes"}]
      .strings;
} catch (const Error&) {
  return {};  // Broken settings must not stop a removal.
}

}  // namespace accel::configure
