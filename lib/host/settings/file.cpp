#include "host/settings/file.hpp"

#include <toml++/toml.h>

#include <numeric>

#include "base/problem.hpp"
#include "base/toml_limit.hpp"
#include "host/settings/keys.hpp"
#include "sys/error.hpp"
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

std::string unknown_key_remedy(const std::vector<SettingKey>& keys, const std::string& typed) {
  return fmt::format("did you mean {}?", nearest_key(keys, excerpt(typed)));
}

// Reads one file's tables over the values that the earlier files gave.
class Reader {
 public:
  Reader(const std::string& path, const Vendors& vendors, SettingsFile& file)
      : path_(path), keys_(setting_keys(file.settings, vendors)), file_(file) {}

  void read(const toml::table& document) {
    has_only_defaults_ = document[kOnlyDefaultsKey].value_or(false);
    read_table(document, "");
  }

 private:
  void read_table(const toml::table& table, const std::string& prefix) {
    for (const auto& entry : table) {
      const toml::node& value = entry.second;
      const std::string name = prefix + std::string(entry.first.str());
      const std::string place = fmt::format("{}:{}", path_, entry.first.source().begin.line);
      const auto key =
          std::find_if(keys_.begin(), keys_.end(), [&](const SettingKey& k) { return k.name == name; });
      if (key != keys_.end()) {
        read_value(*key, value, place);
      } else if (name == kOnlyDefaultsKey) {
        if (!value.is_boolean()) refuse(place, name, "true or false");
      } else if (value.is_table() && prefix.empty()) {
        read_table(*value.as_table(), name + ".");
      } else {
        file_.unknown_keys.push_back({Severity::warning,
                                      fmt::format("{}: unknown setting {} is ignored", place, excerpt(name)),
                                      unknown_key_remedy(keys_, name)});
      }
    }
  }

  void read_value(const SettingKey& key, const toml::node& value, const std::string& place) {
    const auto earlier = file_.origins.find(key.name);
    const bool gives_way =
        has_only_defaults_ && earlier != file_.origins.end() && !earlier->second.is_only_default;
    const auto take = [&](auto* target) {
      auto unused = *target;
      return assign(key, value, gives_way ? unused : *target);
    };
    if (!std::visit(take, key.target)) {
      refuse(place, key.name, allowed_values(key));
    } else if (!gives_way) {
      file_.origins[key.name] = {place, has_only_defaults_};
    }
  }

  void refuse(const std::string& place, const std::string& name, const std::string& allowed) {
    file_.errors.push_back({Severity::error, fmt::format("{}: {} must be {}", place, name, allowed)});
  }

  const std::string& path_;
  std::vector<SettingKey> keys_;
  SettingsFile& file_;
  bool has_only_defaults_ = false;
};

// A link that leads nowhere is not the same as no settings: the missing file may hold restrictions.
void refuse_dangling_link(const std::string& path) {
  for (const std::string& link : {path, parent_path(path)}) {
    if (const auto target = link_target(link); target && !exists(link)) {
      throw Error("cannot read {}: {} is a link to {}, which does not exist", path,
                  link == path ? "it" : link, *target);
    }
  }
}

void read_path(const std::string& path, const Vendors& vendors, SettingsFile& file) try {
  if (const auto text = read_if_present(path)) return add_settings(*text, path, vendors, file);
  refuse_dangling_link(path);
} catch (const Error& error) {
  file.errors.push_back(error.problem());
}

Strings drop_in_paths(const std::string& directory) {
  const Fd opened(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!opened && errno == ENOENT) {
    refuse_dangling_link(directory);
    return {};
  }
  check(opened.get(), "open", directory);
  Strings paths = list_directory(opened, is_drop_in_name);
  if (paths.size() > kMostDropIns)
    throw Error("{} has {} files, and the limit is {}", directory, paths.size(), kMostDropIns);
  for (std::string& path : paths) path.insert(0, directory + "/");
  return paths;
}

}  // namespace

void add_settings(std::string_view text, const std::string& path, const Vendors& vendors,
                  SettingsFile& file) try {
  refuse_deep_toml(text, path);
  const toml::parse_result document = toml::parse(text, path);
  if (document) return Reader(path, vendors, file).read(document.table());
  const toml::parse_error& error = document.error();
  file.errors.push_back(
      {Severity::error,
       fmt::format("{}:{}: not valid TOML: {}", path, error.source().begin.line, error.description()),
       "save it as UTF-8, with quotes around any value but true, false and a plain number"});
} catch (const Error& error) {
  file.errors.push_back(error.problem());
}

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
  add_settings(text, path, vendors, file);
  return file;
}

SettingsFile load_settings(const Vendors& vendors, const std::string& path) {
  SettingsFile file{default_settings(vendors)};
  read_path(path, vendors, file);
  try {
    for (const std::string& drop_in : drop_in_paths(parent_path(path) + "/" + file_name(kDropInDirectory)))
      read_path(drop_in, vendors, file);
  } catch (const Error& error) {
    if (file.errors.empty()) file.errors.push_back(error.problem());
  }
  return file;
}

Strings load_engine_runtimes(const std::string& engine) {
  SettingsFile file;
  read_path(fmt::format("{}/{}.toml", kEnginesDirectory, engine), {}, file);
  return file.sets_runtimes() ? file.settings.runtimes : Strings{};
}

const SettingKey& key_named(const std::vector<SettingKey>& keys, const std::string& name) {
  for (const SettingKey& key : keys) {
    if (key.name == name) return key;
  }
  throw Error("there is no setting {}", excerpt(name)).with_remedy("{}", unknown_key_remedy(keys, name));
}

}  // namespace accel
