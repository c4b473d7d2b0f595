
#include <set>

#include "base/problem.hpp"
#include "configure/engines/docker_daemon.hpp"
#include "oci/json.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

constexpr const char* kSkeleton = "{}\n";
constexpr const char* kDefaultKey = "default-runtime";
// Marks an entry that stays after a removal. Docker ignores an entry's unknown keys.
constexpr const char* kKeptKey = "kept-by-accel-ctk";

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

bool is_kept(const DaemonJson& config, const std::string& name) {
  return member(member(config, "runtimes"), name).contains(kKeptKey);
}

Strings our_entries(const DaemonJson& config) {
  Strings names;
  const DaemonJson runtimes = member(config, "runtimes");
  for (const auto& runtime : runtimes.items()) {
    if (is_our_runtime(program_of(config, runtime.key())) || is_kept(config, runtime.key()))
      names.push_back(runtime.key());
  }
  return names;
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
  if (our_entries(file.json).empty()) return file;
  const DaemonFile backup = read_daemon_file(backup_path(path));
  const DaemonJson earlier_runtimes = member(backup.json, "runtimes");
  DaemonJson config = file.json;
  for (const std::string& name : our_entries(file.json)) {
    if (contains(kRuntimeNames, name) || earlier_runtimes.contains(name))
      restore(name, earlier_runtimes, config["runtimes"]);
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

// A file that we made has no backup, and at most one of our names is missing. One that was typed is never
// deleted.
bool is_made_by_us(const DaemonJson& config) {
  const Strings names = our_entries(config);
  return names.size() + 1 >= kRuntimeNames.size() ||
         has(names, [&](const std::string& name) { return is_kept(config, name); });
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

// Docker stores each container's runtime by name, and cannot start one whose name is gone.
void keep_names_in_use(const Options& options, const DockerDaemon& daemon, const DaemonJson& before,
                       DaemonJson& config, Proposal& proposal) {
  const std::string ordinary = program_of(config, string_in(config, kDefaultKey));
  auto added = daemon.added_runtimes();
  for (const std::string& name : our_entries(before)) {
    const std::string returning = has_runtime(config, name) ? program_of(config, name) : added[name];
    if (!contains(options.names_in_use, name) || is_on_host(returning)) continue;
    config["runtimes"][name] = {{"path", is_runc_or_crun(ordinary) ? ordinary : "runc"}, {kKeptKey, true}};
    proposal.kept_names.push_back(name);
  }
}

Proposal removal(const Options& options, const DockerDaemon& daemon, const DaemonFile& file,
                 const DaemonFile& original) {
  const std::string& path = daemon.config_file;
  Proposal proposal{.restart{"reload", "docker"}};
  if (original.text == file.text) return proposal;
  DaemonJson config = original.json;
  keep_names_in_use(options, daemon, file.json, config, proposal);
  const bool may_delete = exists(backup_path(path)) || is_made_by_us(file.json);
  const std::string text = config == original.json ? original.text : file.text_of(config);
  proposal.changes = {{path, original.text, text, may_delete ? kSkeleton : ""}};
  const auto vanishes = [&](const char* key) {
    return file.json.contains(key) && member(config, key).is_null();
  };
  if (vanishes("runtimes") || vanishes(kDefaultKey) || !daemon.added_runtimes().empty())
    proposal.own_restart = "accel-ctk configure docker --remove --restart";
  return proposal;
}

// Containers that use our other names must keep working.
Proposal removal_of_one_name(const Options& options, const DockerDaemon& daemon, const DaemonFile& file,
                             const DaemonFile& original) {
  const std::string& name = options.default_name;
  Proposal proposal{.restart{"restart", "docker"}};
  DaemonJson config = file.json;
  if (has_runtime(config, name)) config["runtimes"].erase(name);
  if (string_in(config, kDefaultKey) == name) config.erase(kDefaultKey);
  keep_names_in_use(options, daemon, file.json, config, proposal);
  proposal.changes = {{daemon.config_file, original.text, file.text_of(config), kSkeleton}};
  return proposal;
}

void add_runtimes(const Options& options, const DockerDaemon& daemon, const DaemonJson& original,
                  const std::string& program, DaemonJson& config, Proposal& proposal) {
  const auto added = daemon.added_runtimes();
  for (const std::string& name : names_to_take(original)) {
    const std::string holder = program_of(config, name);
    const bool is_ours = contains(our_entries(config), name);
    if (!options.replace && !contains(kRuntimeNames, name) && !is_ours) continue;
    if (has_runtime(config, name)) {
      if (!is_ours) claim(name, holder, daemon.config_file, options, proposal);
    } else if (added.contains(name)) {
      claim(name, added.at(name), "Docker's flag --add-runtime", options,
            proposal);  // The file's entry wins.
    } else if (contains(options.misleading_names, name)) {
      continue;
    }
    DaemonJson& entry = object_in(config, "runtimes", daemon.config_file)[name];
    if (!is_our_runtime(holder)) entry = DaemonJson::object();
    entry["path"] = program_for_name(name, program);
  }
  if (!added.empty()) proposal.own_restart = "accel-ctk configure docker --restart";
}

// Docker does not start if both a flag and its file give a setting.
void refuse_beside_flag(const DockerDaemon& daemon, const DaemonJson& config, const char* key,
                        const char* flag) {
  if (!config.contains(key) || daemon.value_of(flag).empty()) return;
  throw Error("Docker has the flag {}, and does not start if {} sets \"{}\" too", flag, daemon.config_file,
              key)
      .with_remedy("move that flag's value from Docker's unit into that file, and restart Docker");
}

Proposal registration(const Options& options, const DockerDaemon& daemon, const DaemonFile& file,
                      const DaemonFile& original, const std::string& program) {
  Proposal proposal{.restart{"reload", "docker"}};
  const std::string flagged = daemon.value_of("--default-runtime");
  const std::string ordinary = flagged.empty() ? string_in(original.json, kDefaultKey) : flagged;
  proposal.low_level_runtime = has_runtime(original.json, ordinary) ? program_of(original.json, ordinary)
                                                                    : daemon.added_runtimes()[ordinary];
  DaemonJson config = file.json;
  if (options.set_as_default && !contains(kRuntimeNames, flagged)) config[kDefaultKey] = options.default_name;
  add_runtimes(options, daemon, original.json, program, config, proposal);
  refuse_beside_flag(daemon, config, kDefaultKey, "--default-runtime");
  proposal.is_default =
      contains(our_entries(config), flagged.empty() ? string_in(config, kDefaultKey) : flagged);
  if (options.enables_cdi) {
    object_in(config, "features", daemon.config_file)["cdi"] = true;
    refuse_beside_flag(daemon, config, "features", "--feature");
    proposal.restart = {"restart", "docker"};  // A reload does not turn CDI on.
  }
  proposal.changes = {{daemon.config_file, original.text, file.text_of(config), kSkeleton}};
  return proposal;
}

}  // namespace

Proposal for_docker(const Options& options, const std::string& program) {
  if (options.config_file.empty() && !options.remove) refuse_snap();
  const DockerDaemon daemon =
      find_docker_daemon(options).value_or(DockerDaemon{.config_file = options.config_file});
  const DaemonFile file = read_daemon_file(daemon.config_file);
  const DaemonFile original = unregistered(file, daemon.config_file);
  if (options.removes_only_that_name) return removal_of_one_name(options, daemon, file, original);
  Proposal proposal = options.remove ? removal(options, daemon, file, original)
                                     : registration(options, daemon, file, original, program);
  if (!proposal.own_restart.empty() && !options.config_file.empty() && !options.is_rootless)
    proposal.own_restart += " --config " + options.config_file;
  add_docker_builds(options, program, proposal);
  return proposal;
}

}  // namespace accel::configure
