#include "configure/engine.hpp"
#include "configure/json_text.hpp"
#include "model/refusal.hpp"

namespace accel::configure {
namespace {

constexpr const char* kSkeleton = "{}\n";
constexpr const char* kDefaultKey = "default-runtime";

JsonText read_json(const std::string& path) {
  const std::string text = read_config(path);
  return {trim(text).empty() ? kSkeleton : text, path};
}

// JSON has no comments to mark our edit with, so the backup says what each member held before.
std::string unregistered(JsonText config, const std::string& path) {
  if (config.text().find(kRuntimeProgram) == std::string::npos) return config.text();
  const JsonText backup = read_json(backup_path(path));
  const auto restore = [&](const Strings& key) {
    if (const auto earlier = backup.find(key)) {
      config.set(key, *earlier);
    } else {
      config.erase(key);
    }
  };
  for (const char* name : kRuntimeNames) {
    if (is_our_runtime(config.string_at({"runtimes", name, "path"}))) restore({"runtimes", name});
  }
  if (config.is_empty_object({"runtimes"})) {
    if (backup.is_empty_object({"runtimes"}) || backup.find({"runtimes"}) == "null") {
      restore({"runtimes"});
    } else {
      config.erase({"runtimes"});
    }
  }
  // dockerd does not start without its default.
  const auto default_is_gone = [&] {
    const std::string name = config.string_at({kDefaultKey});
    return contains(kRuntimeNames, name) && !config.find({"runtimes", name});
  };
  if (config.string_at({kDefaultKey}) == kDefaultName || default_is_gone()) restore({kDefaultKey});
  if (default_is_gone()) config.erase({kDefaultKey});
  return config.is_empty_object({}) && backup.is_empty_object({}) ? backup.text() : config.text();
}

}  // namespace

Proposal for_docker(const Options& options, const std::string& program) {
  const std::string path = options.config_file.empty() ? "/etc/docker/daemon.json" : options.config_file;
  JsonText config = read_json(path);
  const std::string original = unregistered(config, path);
  Proposal proposal{.restart{"restart", "docker"}};
  if (options.remove) {
    if (original != config.text()) proposal.changes = {{path, original, original, kSkeleton}};
    return proposal;
  }

  const std::string ordinary = config.string_at({kDefaultKey});
  note_low_level_runtime(config.string_at({"runtimes", ordinary, "path"}), proposal);
  if (options.set_as_default) config.set({kDefaultKey}, json_string(kDefaultName));
  if (config.find({"runtimes"}).value_or("null") == "null") config.set({"runtimes"}, "{}");
  for (const char* name : kRuntimeNames) {
    const std::string holder = config.string_at({"runtimes", name, "path"});
    if (config.find({"runtimes", name})) claim(name, holder, path, options, proposal);
    if (is_our_runtime(holder)) {
      config.set({"runtimes", name, "path"}, json_string(program));
    } else {
      config.set({"runtimes", name}, fmt::format("{{\"path\": {}}}", json_string(program)));
    }
  }
  proposal.changes = {{path, original, config.text(), kSkeleton}};
  return proposal;
}

}  // namespace accel::configure
