#include "admin/settings.hpp"

#include <sys/stat.h>

#include "admin/cdi.hpp"
#include "app/report.hpp"
#include "app/vendors.hpp"
#include "configure/edit/change.hpp"
#include "configure/edit/toml_text.hpp"
#include "host/settings/file.hpp"
#include "sys/error.hpp"

namespace accel::ctk {
namespace {

std::string size_spelling(const Size& size) {
  if (size.is_percentage) return fmt::format("{}%", size.amount);
  std::uint64_t amount = size.amount;
  std::string unit;
  for (const char* larger : {"k", "m", "g", "t"}) {
    if (amount == 0 || amount % 1024 != 0) break;
    amount /= 1024;
    unit = larger;
  }
  return std::to_string(amount) + unit;
}

std::string without_quotes(std::string_view typed) {
  const std::string_view text = trim(typed);
  const bool is_quoted =
      text.size() > 1 && text.front() == text.back() && (text.front() == '"' || text.front() == '\'');
  return std::string(is_quoted ? text.substr(1, text.size() - 2) : text);
}

std::string list_literal(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  Strings items = split(text, ", \t\n");
  // A path may hold blanks, so those count only in a list without commas and slashes.
  if (contains(text, ',') || contains(text, '/')) items = split(text, ",");
  for (std::string& item : items) item = without_quotes(item);
  return configure::toml_array(items);
}

constexpr const char* kOwnDropIn = "90-accel-ctk.toml";
constexpr const char* kOwnHeading =
    "# Written by `accel-ctk config set`. These values override ../config.toml.\n";

std::string own_drop_in() { return fmt::format("{}/{}", kDropInDirectory, kOwnDropIn); }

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

// A fault that was there before must not stop the command that would mend another.
void refuse_newly_unworkable(const SettingsFile& before, const std::string& own_text) {
  SettingsFile after = before;
  add_settings(own_text, own_drop_in(), vendors(), after);
  const auto known = unworkable_settings(before, /*is_for_this_host=*/true);
  for (const auto& [key, problem] : unworkable_settings(after, /*is_for_this_host=*/true)) {
    if (!known.contains(key) || known.at(key).what != problem.what) throw Error(problem);
  }
}

}  // namespace

Json setting_json(const SettingKey& key) {
  return std::visit(
      []<typename Value>(const Value* value) {
        if constexpr (std::is_same_v<Value, Size>) {
          return Json(size_spelling(*value));
        } else {
          return Json(*value);
        }
      },
      key.target);
}

std::string setting_literal(const SettingKey& key) {
  const Json value = setting_json(key);
  if (value.is_array()) return configure::toml_array(value.get<Strings>());
  return value.is_string() ? configure::toml_string(value.get<std::string>()) : to_text(value);
}

std::string setting_as_typed(const SettingKey& key) {
  const Json value = setting_json(key);
  if (value.is_array()) return join(value.get<Strings>(), ",");
  return value.is_string() ? value.get<std::string>() : to_text(value);
}

std::string literal_from_typed(const SettingKey& key, const std::string& typed) {
  if (std::holds_alternative<Strings*>(key.target)) return list_literal(trim(typed));
  const std::string text = without_quotes(typed);
  if (const auto is_true = parse_boolean(text); is_true && std::holds_alternative<bool*>(key.target))
    return *is_true ? "true" : "false";
  if (const auto number = parse_number(text); number && std::holds_alternative<std::uint64_t*>(key.target))
    return std::to_string(*number);
  return configure::toml_string(text);
}

void store_settings(const Fd& /*lock*/, const std::map<std::string, std::string>& literals) try {
  const SettingsFile file = load_settings(vendors());
  std::string text = configure::read_config(own_drop_in());
  if (text.empty()) text = kOwnHeading;
  for (const auto& [name, literal] : literals) {
    if (!literal.empty()) require_valid_value(name, literal);
    if (!literal.empty()) refuse_later_override(file, name);
    text = configure::with_line(text, split(name, "."), literal);
  }
  parse_settings(text, own_drop_in(), vendors()).require_valid();
  refuse_newly_unworkable(file, text);
  ::umask(022);  // Rootless engines read the settings too.
  configure::commit(configure::own_file(own_drop_in(), text == kOwnHeading ? "" : text));
  Problems warnings;
  refresh_cdi_files(warnings);
  report_warnings("accel-ctk", warnings);
} catch (const SystemError& error) {
  if (error.code != EACCES) throw;
  throw error.with_remedy("run this as root");
}

std::string default_literal(const std::string& name) {
  Settings settings = default_settings(vendors());
  return setting_literal(key_named(setting_keys(settings, vendors()), name));
}

}  // namespace accel::ctk
