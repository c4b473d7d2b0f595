#include <nlohmann/json.hpp>

#include "base/problem.hpp"
#include "configure/engine.hpp"
#include "configure/json_text.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

constexpr const char* kSkeleton = "{}\n";
constexpr const char* kDefaultKey = "default-runtime";

JsonText read_json(const std::string& path) {
  const std::string text = read_config(path);
  return {trim(text).empty() ? kSkeleton : text, path};
}

// Our usual names, and any other that runs a vendor's runtime in `config`.
Strings names_to_take(const JsonText& config) {
  Strings names(kRuntimeNames.begin(), kRuntimeNames.end());
  const auto runtimes = nlohmann::json::parse(config.find({"runtimes"}).value_or("null"));
  for (const auto& runtime : runtimes.items()) {
    const auto path = runtime.value().find("path");
    const bool is_vendors =
        path != runtime.value().end() && path->is_string() && is_vendors_runtime(path->get<std::string>());
    if (is_vendors && !contains(names, runtime.key())) names.push_back(runtime.key());
  }
  return names;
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
  for (const std::string& name : names_to_take(backup)) {
    if (is_our_runtime(config.string_at({"runtimes", name, "path"}))) restore({"runtimes", name});
  }
  if (config.is_empty_object({"runtimes"})) {
    if (backup.is_empty_object({"runtimes"}) || backup.find({"runtimes"}) == "null") {
      restore({"runtimes"});
    } else {
      config.erase({"runtimes"});
    }
  }
  // dockerd does not start without its default. A name with dots is a containerd shim, which needs no entry.
  const auto default_is_gone = [&] {
    const std::string name = config.string_at({kDefaultKey});
    return !name.empty() && name != "runc" && !contains(name, '.') && !config.find({"runtimes", name}) &&
           (contains(kRuntimeNames, name) || backup.find({"runtimes", name}));
  };
  if (config.string_at({kDefaultKey}) == kDefaultName || default_is_gone()) restore({kDefaultKey});
  if (default_is_gone()) config.erase({kDefaultKey});
  return config.is_empty_object({}) && backup.is_empty_object({}) ? backup.text() : config.text();
}

void add_runtimes(const std::string& program, JsonText& config,
                  const Strings& names = Strings(kRuntimeNames.begin(), kRuntimeNames.end())) {
  if (config.find({"runtimes"}).value_or("null") == "null") config.set({"runtimes"}, "{}");
  for (const std::string& name : names) {
    if (is_our_runtime(config.string_at({"runtimes", name, "path"}))) {
      config.set({"runtimes", name, "path"}, json_string(program));
    } else {
      config.set({"runtimes", name}, fmt::format("{{\"path\": {}}}", json_string(program)));
    }
  }
}

// Whether the file is, to the byte, what we write where there was none. One that was typed is never deleted.
bool is_made_by_us(const JsonText& config, const std::string& path) {
  JsonText made(kSkeleton, path);
  const std::string program = config.string_at({"runtimes", kDefaultName, "path"});
  JsonText default_first = made;
  default_first.set({kDefaultKey}, json_string(kDefaultName));
  add_runtimes(program, made);
  add_runtimes(program, default_first);
  JsonText default_last = made;
  default_last.set({kDefaultKey}, json_string(kDefaultName));
  return contains(std::array{made.text(), default_first.text(), default_last.text()}, config.text());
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

Proposal removal(const JsonText& config, const std::string& original, const std::string& path) {
  Proposal proposal{.restart{"reload", "docker"}};
  if (original == config.text()) return proposal;
  const bool may_delete = exists(backup_path(path)) || is_made_by_us(config, path);
  proposal.changes = {{path, original, original, may_delete ? kSkeleton : ""}};

  // A reload keeps the old value of a key that is no longer in the file.
  const JsonText restored(original, path);
  const auto vanishes = [&](const char* key) {
    return config.find({key}) && restored.find({key}).value_or("null") == "null";
  };
  if (!vanishes("runtimes") && !vanishes(kDefaultKey)) return proposal;
  proposal.restart = {"restart", "docker"};
  if (config.find({"live-restore"}) != "true")
    proposal.restart_warning = "Restarting Docker stops its running containers.";
  return proposal;
}

// Containers that use our other names must keep working.
Proposal removal_of(const std::string& name, JsonText config, const std::string& original,
                    const std::string& path) {
  if (config.find({"runtimes", name})) config.erase({"runtimes", name});
  if (config.string_at({kDefaultKey}) == name) config.erase({kDefaultKey});
  return {.changes{{path, original, config.text(), kSkeleton}}, .restart{"restart", "docker"}};
}

}  // namespace

Proposal for_docker(const Options& options, const std::string& program) {
  const std::string path = options.config_file.empty() ? "/etc/docker/daemon.json" : options.config_file;
  if (options.config_file.empty() && !options.remove) refuse_snap();
  JsonText config = read_json(path);
  const std::string original = unregistered(config, path);
  if (options.removes_only_that_name) return removal_of(options.default_name, config, original, path);
  if (options.remove) return removal(config, original, path);

  Proposal proposal{.restart{"reload", "docker"}};
  const JsonText before(original, path);
  proposal.low_level_runtime = before.string_at({"runtimes", before.string_at({kDefaultKey}), "path"});
  Strings names = names_to_take(before);
  std::erase_if(names, [&](const std::string& name) {
    return !options.replace && !contains(kRuntimeNames, name) &&
           !is_our_runtime(config.string_at({"runtimes", name, "path"}));
  });
  for (const std::string& name : names) {
    if (config.find({"runtimes", name}))
      claim(name, config.string_at({"runtimes", name, "path"}), path, options, proposal);
  }
  if (options.set_as_default) config.set({kDefaultKey}, json_string(options.default_name));
  add_runtimes(program, config, names);
  if (options.enables_cdi) {
    if (config.find({"features"}).value_or("null") == "null") config.set({"features"}, "{}");
    config.set({"features", "cdi"}, "true");
    proposal.restart = {"restart", "docker"};  // A reload does not turn CDI on.
  }
  proposal.changes = {{path, original, config.text(), kSkeleton}};
  return proposal;
}

}  // namespace accel::configure
