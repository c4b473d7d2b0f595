
#include <set>

#include "base/problem.hpp"
#include "configure/engines/engine.hpp"
#include "oci/json.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

constexpr const char* kSkeleton = "{}\n";
constexpr const char* kDefaultKey = "default-runtime";

// It keeps the order of the keys.
using DaemonJson = nlohmann::ordered_json;

// Docker's file. Where we change a value we also indent it anew, and removal restores the backup's bytes.
struct DaemonFile {
  std::string text;
  DaemonJson json;

  [[nodiscard]] std::string text_of(const DaemonJson& edited) const {
    return edited == json ? text : edited.dump(2) + "\n";
  }
};

DaemonFile read_daemon_file(const std::string& path) {
  std::string text = read_config(path);
  if (trim(text).empty()) text = kSkeleton;
  // Docker merges objects of one name, but the library would keep only the last.
  std::vector<std::set<std::string>> keys;
  const auto refuse_repeats = [&](int /*depth*/, DaemonJson::parse_event_t event, const DaemonJson& parsed) {
    if (event == DaemonJson::parse_event_t::object_start) keys.emplace_back();
    if (event == DaemonJson::parse_event_t::object_end) keys.pop_back();
    if (event == DaemonJson::parse_event_t::key && !keys.back().insert(parsed).second)
      throw Error("{} has \"{}\" twice", path, excerpt(parsed.get<std::string>()))
          .with_remedy("merge the two");
    return true;
  };
  parse_json(text, path);  // For its limit and its messages.
  return {text, DaemonJson::parse(text, refuse_repeats)};
}

// Null if it is absent.
DaemonJson member(const DaemonJson& object, const std::string& name) {
  return object.is_object() ? object.value(name, DaemonJson()) : DaemonJson();
}

std::string string_in(const DaemonJson& object, const std::string& name) {
  return member(object, name).is_string() ? object.value(name, "") : "";
}

DaemonJson& object_in(DaemonJson& config, const std::string& name, const std::string& path) {
  if (!config[name].is_null() && !config[name].is_object())
    throw Error("{}: \"{}\" must be an object", path, name);
  return config[name];
}

bool has_runtime(const DaemonJson& config, const std::string& name) {
  return member(config, "runtimes").contains(name);
}

std::string program_of(const DaemonJson& config, const std::string& name) {
  return string_in(member(member(config, "runtimes"), name), "path");
}

// Our usual names, and any other that runs a vendor's runtime in `config`.
Strings names_to_take(const DaemonJson& config) {
  Strings names(kRuntimeNames.begin(), kRuntimeNames.end());
  const DaemonJson runtimes = member(config, "runtimes");
  for (const auto& runtime : runtimes.items()) {
    if (is_vendors_runtime(program_of(config, runtime.key())) && !contains(names, runtime.key()))
      names.push_back(runtime.key());
  }
  return names;
}

void restore(const std::string& name, const DaemonJson& earlier, DaemonJson& object) {
  if (earlier.contains(name)) {
    object[name] = earlier[name];
  } else {
    object.erase(name);
  }
}

// JSON has no comments to mark our edit with, so the backup says what each member held before.
DaemonFile unregistered(const DaemonFile& file, const std::string& path) {
  if (file.text.find(kRuntimeProgram) == std::string::npos) return file;
  const DaemonFile backup = read_daemon_file(backup_path(path));
  const DaemonJson earlier_runtimes = member(backup.json, "runtimes");
  DaemonJson config = file.json;
  for (const std::string& name : names_to_take(backup.json)) {
    if (is_our_runtime(program_of(config, name))) restore(name, earlier_runtimes, config["runtimes"]);
  }
  if (member(config, "runtimes") == DaemonJson::object())
    restore("runtimes", earlier_runtimes.empty() ? backup.json : DaemonJson(), config);
  // dockerd does not start without its default. A name with dots is a containerd shim, which needs no entry.
  const auto default_is_gone = [&] {
    const std::string name = string_in(config, kDefaultKey);
    return !name.empty() && name != "runc" && !contains(name, '.') && !has_runtime(config, name) &&
           (contains(kRuntimeNames, name) || earlier_runtimes.contains(name));
  };
  if (string_in(config, kDefaultKey) == kDefaultName || default_is_gone())
    restore(kDefaultKey, backup.json, config);
  if (default_is_gone()) config.erase(kDefaultKey);
  return config == backup.json ? backup : DaemonFile{file.text_of(config), config};
}

// A file that we made has no backup, and every one of our names. One that was typed is never deleted.
bool is_made_by_us(const DaemonJson& config) {
  return !has(kRuntimeNames, [&](const char* name) { return !is_our_runtime(program_of(config, name)); });
}

// The snap reads a daemon.json of its own, and its confinement keeps it from running the host's programs.
void refuse_snap() {
  const bool is_snap =
      exists("/var/snap/docker/current") || exists("/snap/docker/current") || link_target("/snap/bin/docker");
  // The snap keeps its pid file elsewhere, so this one shows that another Docker runs.
  if (!is_snap || exists("/run/docker.pid")) return;
  throw Error("Docker is the snap, which does not read /etc/docker/daemon.json and cannot run our runtime")
      .with_remedy("install Docker from a deb or rpm; if you have, pass --config /etc/docker/daemon.json");
}

Proposal removal(const DaemonFile& file, const DaemonFile& original, const std::string& path) {
  Proposal proposal{.restart{"reload", "docker"}};
  if (original.text == file.text) return proposal;
  const bool may_delete = exists(backup_path(path)) || is_made_by_us(file.json);
  proposal.changes = {{path, original.text, original.text, may_delete ? kSkeleton : ""}};
  // A reload keeps the old value of a key that is no longer in the file.
  const auto vanishes = [&](const char* key) {
    return file.json.contains(key) && member(original.json, key).is_null();
  };
  if (!vanishes("runtimes") && !vanishes(kDefaultKey)) return proposal;
  proposal.restart = {"restart", "docker"};
  if (member(file.json, "live-restore") != true)
    proposal.restart_warning = "Restarting Docker stops its running containers.";
  return proposal;
}

// Containers that use our other names must keep working.
Proposal removal_of(const std::string& name, const DaemonFile& file, const DaemonFile& original,
                    const std::string& path) {
  DaemonJson config = file.json;
  if (has_runtime(config, name)) config["runtimes"].erase(name);
  if (string_in(config, kDefaultKey) == name) config.erase(kDefaultKey);
  return {.changes{{path, original.text, file.text_of(config), kSkeleton}}, .restart{"restart", "docker"}};
}

}  // namespace

Proposal for_docker(const Options& options, const std::string& program) {
  const std::string path = options.config_file.empty() ? "/etc/docker/daemon.json" : options.config_file;
  if (options.config_file.empty() && !options.remove) refuse_snap();
  const DaemonFile file = read_daemon_file(path);
  const DaemonFile original = unregistered(file, path);
  if (options.removes_only_that_name) return removal_of(options.default_name, file, original, path);
  if (options.remove) {
    Proposal proposal = removal(file, original, path);
    add_docker_builds(options, program, proposal);
    return proposal;
  }

  Proposal proposal{.restart{"reload", "docker"}};
  proposal.low_level_runtime = program_of(original.json, string_in(original.json, kDefaultKey));
  DaemonJson config = file.json;
  if (options.set_as_default) config[kDefaultKey] = options.default_name;
  for (const std::string& name : names_to_take(original.json)) {
    const std::string holder = program_of(config, name);
    if (!options.replace && !contains(kRuntimeNames, name) && !is_our_runtime(holder)) continue;
    if (has_runtime(config, name)) claim(name, holder, path, options, proposal);
    DaemonJson& entry = object_in(config, "runtimes", path)[name];
    if (!is_our_runtime(holder)) entry = DaemonJson::object();
    entry["path"] = program_for_name(name, program);
  }
  if (options.enables_cdi) {
    object_in(config, "features", path)["cdi"] = true;
    proposal.restart = {"restart", "docker"};  // A reload does not turn CDI on.
  }
  proposal.changes = {{path, original.text, file.text_of(config), kSkeleton}};
  add_docker_builds(options, program, proposal);
  return proposal;
}

}  // namespace accel::configure
