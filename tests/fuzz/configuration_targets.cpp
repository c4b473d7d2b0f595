#include "configuration_targets.hpp"

#include "admin/cdi.hpp"
#include "admin/settings.hpp"
#include "app/vendors.hpp"
#include "configure/edit/diff.hpp"
#include "configure/edit/lines.hpp"
#include "configure/edit/toml_text.hpp"
#include "configure/engines/apptainer_site.hpp"
#include "configure/engines/docker_daemon.hpp"
#include "configure/loaded.hpp"
#include "host/settings/file.hpp"
#include "targets.hpp"
#include "vendors/gaudi/ctk/tools.hpp"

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
  const std::string text(input);
  edit_toml(text);
  parse_containerd_status(text);
  parse_crio_config(text);
  require(!contains(directive_of(text, "allow setuid", "yes"), '\n'));
  const DockerDaemon daemon{.words = split(text, " \n")};
  require(daemon.added_runtimes().size() <= daemon.words.size());
  require(gaudi::release_in_dpkg_status(text).size() <= text.size());
}

}  // namespace accel::fuzz
