#include "host/settings_file.hpp"

#include <toml++/toml.h>

#include <numeric>

#include "base/problem.hpp"
#include "host/settings_keys.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (c == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, replaced}));
    }
  }
  return row.back();
}

const std::string& nearest_key(const std::vector<SettingKey>& keys, const std::string& typed) {
  const auto last_word = [](std::string_view name) { return name.substr(name.rfind('.') + 1); };
  // A key with the right name in the wrong table counts as closer than another key in the right table.
  const auto distance = [&](const SettingKey& key) {
    return 3 * edit_distance(last_word(typed), last_word(key.name)) + edit_distance(typed, key.name);
  };
  const auto is_nearer = [&](const SettingKey& a, const SettingKey& b) { return distance(a) < distance(b); };
  return std::min_element(keys.begin(), keys.end(), is_nearer)->name;
}

// Each `assign` says whether the value had the right form.
bool assign(const SettingKey& /*key*/, const toml::node& value, bool& target) {
  if (!value.is_boolean()) return false;
  target = value.ref<bool>();
  return true;
}

bool assign(const SettingKey& key, const toml::node& value, std::string& target) {
  const auto word = value.is_string() ? key.rule.accept(value.ref<std::string>()) : std::nullopt;
  if (word) target = *word;
  return word.has_value();
}

bool assign(const SettingKey& key, const toml::node& value, Strings& target) {
  if (!value.is_array()) return false;
  Strings words;
  for (const toml::node& element : *value.as_array()) {
    if (!assign(key, element, words.emplace_back())) return false;
  }
  if (words.empty() && key.name == "runtimes") return false;
  target = words;
  return true;
}

bool assign(const SettingKey& /*key*/, const toml::node& value, Size& target) {
  const auto size = parse_size(value.is_integer() ? std::to_string(value.ref<std::int64_t>())
                                                  : value.value_or(std::string()));
  if (size) target = *size;
  return size.has_value();
}

bool assign(const SettingKey& /*key*/, const toml::node& value, std::uint64_t& target) {
  if (!value.is_integer() || value.ref<std::int64_t>() < 0) return false;
  target = static_cast<std::uint64_t>(value.ref<std::int64_t>());
  return true;
}

std::string allowed_values(const SettingKey& key) {
  if (std::holds_alternative<std::uint64_t*>(key.target)) return "a whole number from 0, without quotes";
  if (std::holds_alternative<bool*>(key.target)) return "true or false";
  if (std::holds_alternative<Size*>(key.target)) return std::string(kSizeSpellings) + ", in quotes";
  if (key.name == "runtimes") return "a list in [] of at least one, each " + key.rule.description;
  if (std::holds_alternative<Strings*>(key.target)) return "a list in [], each " + key.rule.description;
  return key.rule.description;
}

void read_table(const toml::table& table, const std::string& prefix, const std::string& path,
                const std::vector<SettingKey>& keys, SettingsFile& file) {
  for (const auto& entry : table) {
    const toml::node& value = entry.second;
    const std::string name = prefix + std::string(entry.first.str());
    const std::string place = fmt::format("{}:{}", path, entry.first.source().begin.line);
    const auto key =
        std::find_if(keys.begin(), keys.end(), [&](const SettingKey& k) { return k.name == name; });
    if (key != keys.end()) {
      if (!std::visit([&](auto* target) { return assign(*key, value, *target); }, key->target)) {
        file.errors.push_back(
            {Severity::error, fmt::format("{}: {} must be {}", place, name, allowed_values(*key))});
      } else if (name == "runtimes") {
        file.sets_runtimes = true;
      }
    } else if (value.is_table() && prefix.empty()) {
      read_table(*value.as_table(), name + ".", path, keys, file);
    } else {
      file.unknown_keys.push_back(Problem::warning("{}: unknown setting {} is ignored", place, excerpt(name))
                                      .with_remedy("did you mean {}?", nearest_key(keys, excerpt(name))));
    }
  }
}

// Containers that ask for no device still start when some other line is broken, and need the right runtime.
void read_runtimes_alone(std::string_view text, const std::string& path, SettingsFile& file) {
  const std::string lines = join(split(text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text, "\n"), "\n");
  const std::size_t start = ("\n" + lines).find("\nruntimes");
  if (start == std::string::npos) return;
  SettingsFile alone;
  if (const auto setting = toml::parse(lines.substr(start, lines.find(']', start) - start + 1), path)) {
    read_table(setting.table(), "", path, setting_keys(alone.settings, {}), alone);
  }
  file.settings.runtimes = alone.settings.runtimes;
  file.sets_runtimes = alone.sets_runtimes;
}

// The usual mistake is `size = 8g`, which the parser reports as a bad number.
std::string remedy_for(const toml::parse_error& error, std::string_view text) {
  if (contains(text, '\0') || error.description().find("utf-8") != std::string_view::npos)
    return "save the file as UTF-8";
  const bool is_about_value =
      !starts_with_any(error.description(),
                       std::array{"Error while parsing table header", "Error while parsing comment",
                                  "Error while parsing key:"}) &&
      error.description().find("redefine") == std::string_view::npos;
  return is_about_value ? "any value but true, false and a plain number needs quotes" : "";
}

// A link that leads nowhere is not the same as no settings: the missing file may hold restrictions.
void refuse_dangling_link(const std::string& path) {
  for (const std::string& link : {path, parent_path(path)}) {
    if (const auto target = link_target(link); target && !exists(link)) {
      throw Error("cannot read {}: {} is a link to {}, which does not exist", path,
                  link == path ? "it" : link, *target);
    }
  }
}

SettingsFile load_settings_from(const std::string& path, const Vendors& vendors) try {
  if (const auto text = read_if_present(path)) return parse_settings(*text, path, vendors);
  refuse_dangling_link(path);
  return {default_settings(vendors)};
} catch (const Error& error) {
  return {.settings = default_settings(vendors), .errors{error.problem()}};
}

}  // namespace

Settings default_settings(const Vendors& vendors) {
  Settings settings;
  for (const Vendor& vendor : vendors) {
    VendorSettings& own = settings.vendors[vendor.name] = vendor.default_settings;
    for (const OwnSetting& setting : vendor.own_settings) own.own[setting.key] = setting.default_value;
  }
  return settings;
}

SettingsFile parse_settings(std::string_view text, const std::string& path, const Vendors& vendors) {
  SettingsFile file{default_settings(vendors)};
  const toml::parse_result document = toml::parse(text, path);
  if (document) {
    read_table(document.table(), "", path, setting_keys(file.settings, vendors), file);
    return file;
  }
  const toml::parse_error& error = document.error();
  file.errors.push_back(
      {Severity::error,
       fmt::format("{}:{}: not valid TOML: {}", path, error.source().begin.line, error.description()),
       remedy_for(error, text)});
  read_runtimes_alone(text, path, file);
  return file;
}

SettingsFile load_settings(const Vendors& vendors) {
  return load_settings_from(std::string(kSettingsPath), vendors);
}

Strings load_engine_runtimes(const std::string& engine) {
  const SettingsFile file = load_settings_from(fmt::format("{}/{}.toml", kEnginesDirectory, engine), {});
  return file.sets_runtimes ? file.settings.runtimes : Strings{};
}

}  // namespace accel
