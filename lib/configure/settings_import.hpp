#pragma once

#include <optional>
#include <string>

#include "configure/edit/toml_text.hpp"
#include "configure/engines/engine.hpp"

namespace accel::configure {

struct ImportedSettings {
  Values values;  // In the keys of our own settings file.
  Strings notes;
  Strings files;  // The vendors' files that were read and had a key.
};

// One vendor's TOML file. Each key is taken once, so that those left over can be reported.
class VendorsFile {
 public:
  VendorsFile(Values values, ImportedSettings& imported) : unread_(std::move(values)), imported_(imported) {}
  VendorsFile(const std::string& path, ImportedSettings& imported)
      : VendorsFile(parse_toml(read_config(path), path), imported) {
    if (!unread_.empty()) imported.files.push_back(path);
  }

  // Whether the file sets `key` to `wanted`.
  bool says(const Key& key, bool wanted);
  std::optional<std::string> text(const Key& key);
  Strings list(const Key& key);

  // Sets one of our settings, because of the key that was taken last.
  void set(const Key& ours, const std::string& literal) {
    imported_.values[ours] = {literal, {}, last_.where};
  }
  [[noreturn]] void refuse(std::string_view what) const;
  // `harmless` are keys about the vendor's own programs and logs.
  void report_the_rest(const Strings& harmless);

 private:
  bool take(const Key& key, std::initializer_list<std::string_view> allowed_starts, std::string_view type);

  Values unread_;
  Value last_;
  ImportedSettings& imported_;
};

// Where a vendor's toolkit keeps its settings, and how they become ours.
struct SettingsSource {
  // `replaced` are the paths of the vendors' runtimes whose names we take.
  std::string (*find_file)(const Strings& replaced) = nullptr;
  // Throws at a restriction that we cannot honour.
  void (*read_file)(const std::string& path, ImportedSettings& imported) = nullptr;
};

using SettingsSources = std::vector<SettingsSource>;

// Puts a drop-in for the settings file `path` before the proposal's other changes, so that no restriction
// lapses in between.
void add_imported_settings(const ImportedSettings& imported, const std::string& path, Proposal& proposal);

// The setting `runtimes`. Empty if no file sets it.
Strings runtimes_in_settings();

}  // namespace accel::configure
