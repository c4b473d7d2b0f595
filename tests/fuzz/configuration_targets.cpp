#include "configuration_targets.hpp"

#include "app/vendors.hpp"
#include "configure/diff.hpp"
#include "configure/json_text.hpp"
#include "configure/lines.hpp"
#include "configure/toml_text.hpp"
#include "ctk/cdi_yaml.hpp"
#include "ctk/setting_values.hpp"
#include "host/settings_file.hpp"
#include "targets.hpp"

namespace accel::fuzz {
namespace {

using namespace configure;  // NOLINT(google-build-using-namespace)

// A typed value can set its own key and no other.
void set_typed_value(const std::string& typed) try {
  Settings defaults = default_settings(vendors());
  const std::vector<SettingKey> keys = setting_keys(defaults, vendors());
  const SettingKey& key = keys[typed.size() % keys.size()];
  const SettingsFile file =
      parse_settings(key.name + " = " + ctk::literal_from_typed(key, typed), "typed", vendors());
  require(file.origins.size() == file.origins.count(key.name) && file.unknown_keys.empty());
} catch (const Error&) {
  return;  // A refusal is a valid answer.
}

// Whatever we add or comment out, taking our edit back restores every value.
void edit_toml(const std::string& text) try {
  const Values before = parse_toml(text, "file");
  if (without_our_edit(text, "file") != text) return;
  require(parse_toml(text_of(statements_of(text)), "file") == before);
  const Key table{"runtimes", "accel"};
  const std::string edited =
      with_fenced(rewrite_below(text, table, commented_out), toml_tables(table, {{{"path"}, {"1"}}}));
  require(parse_toml(without_our_edit(edited, "file"), "file") == before);
  hunks(text, edited, true);
  with_values(text, table, {{{"path"}, {"1"}}}, fenced);
  with_line(text, {"shm", "size"}, "1");
} catch (const Error&) {
  return;  // A refusal is a valid answer.
}

void edit_json(const std::string& text) try {
  JsonText config(text, "file");
  const auto runtimes = config.find({"runtimes"});
  config.set({"default-runtime"}, json_string("accel"));
  require(JsonText(config.text(), "edited").string_at({"default-runtime"}) == "accel");
  config.erase({"default-runtime"});
  require(JsonText(config.text(), "edited").find({"runtimes"}) == runtimes);
  hunks(text, config.text(), true);
} catch (const Error& refusal) {
  require(std::string_view(refusal.what()).find("edited") != 0);
}

}  // namespace

void settings(std::string_view input) {
  const std::string text(input);
  require(!parse_settings(text, "file", vendors()).settings.runtimes.empty());
  set_typed_value(text);
  try {
    require(!ctk::parse_cdi_names(text, "file").kind.empty());
  } catch (const Error&) {
    return;  // It is no CDI file.
  }
}

void engine_config(std::string_view input) {
  if (contains(input, '\0')) return;  // read_config refuses such a file.
  edit_toml(std::string(input));
  edit_json(std::string(input));
}

}  // namespace accel::fuzz
