#include "apply/spec_output.hpp"

#include "model/environment.hpp"
#include "model/refusal.hpp"
#include "oci/shm_mount.hpp"

namespace accel {
namespace {

constexpr int kAnyUser = 0666;

Json bind_mount(const std::string& source, const std::string& destination, const Strings& options) {
  return {{"destination", destination}, {"type", "bind"}, {"source", source}, {"options", options}};
}

void add_node(const Node& node, bool is_bound, Spec& spec) {
  // The runtime would bind from the container's path, which a separate device root does not have.
  if (is_bound && node.host_path != node.path) {
    spec.add_once("mounts", bind_mount(node.host_path, node.path, {"bind", "nosuid", "noexec"}));
    return;
  }
  const Json& devices = spec["linux/devices"];
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (at(devices[i], "path").get_ref<const std::string&>() != node.path) continue;
    if (at(devices[i], "major") != node.number.major || at(devices[i], "minor") != node.number.minor) {
      throw Refusal("the container already has another device at {}; remove that --device option", node.path);
    }
    Json opened = devices[i];
    opened["fileMode"] = kAnyUser;
    spec.replace("linux/devices", i, std::move(opened));
    return;
  }
  Json device;
  device["path"] = node.path;
  device["type"] = "c";
  device["major"] = node.number.major;
  device["minor"] = node.number.minor;
  device["fileMode"] = kAnyUser;
  device["uid"] = 0;
  device["gid"] = 0;
  spec.add("linux/devices", std::move(device));
}

void add_mounts(const Plan& plan, Spec& spec) {
  if (!plan.steps.directory.empty()) {
    spec.add_once("mounts", {{"destination", plan.steps.directory},
                             {"type", "tmpfs"},
                             {"source", "tmpfs"},
                             {"options", Strings{"nosuid", "nodev", "mode=755", "size=16m"}}});
  }
  std::vector<Mount> mounts = private_mounts(plan.steps);
  append(mounts, plan.mounts);
  for (const Mount& mount : mounts) {
    const Strings options{"bind", mount.is_writable ? "noexec" : "ro", "nosuid", "nodev"};
    spec.add_once("mounts", bind_mount(mount.source, mount.destination, options));
  }
}

void resize_own_shm(std::uint64_t bytes, Spec& spec) {
  const auto position = find_shm_mount(spec);
  if (!position || text_at(spec["mounts"][*position], "type") != "tmpfs") return;
  Json mount = spec["mounts"][*position];
  for (Json& option : mount["options"]) {
    if (option.get<std::string>().starts_with("size=")) option = "size=" + std::to_string(bytes);
  }
  spec.replace("mounts", *position, std::move(mount));
}

void set_variable(const Variable& variable, const std::string& list, Spec& spec) {
  const auto is_named = [&](const Json& entry) {
    return Environment::is_named(entry.get_ref<const std::string&>(), variable.name);
  };
  const Json entry = variable.name + "=" + variable.value;
  const Json& entries = spec[list];
  if (std::count_if(entries.begin(), entries.end(), is_named) == 1 && contains(entries, entry)) return;
  spec.remove_if(list, is_named);
  spec.add(list, entry);
}

}  // namespace

Json hook_entry(const std::string& hook_path, const std::string& argument) {
  // A hook without an environment of its own inherits one.
  return {{"path", hook_path},
          {"args", Strings{file_name(hook_path), "createRuntime", argument}},
          {"env", Strings{"PATH=/usr/bin:/bin"}}};
}

void allow_device(DeviceNumber number, const std::string& list, Spec& spec) {
  Json rule;
  rule["allow"] = true;
  rule["type"] = "c";
  rule["major"] = number.major;
  rule["minor"] = number.minor;
  rule["access"] = "rwm";
  const Json& rules = spec[list];
  for (auto last = rules.rbegin(); last != rules.rend() && value_at<bool>(*last, "allow"); ++last) {
    if (at(*last, "minor") == number.minor && *last == rule) return;
  }
  spec.add(list, std::move(rule));
}

void apply_to_process(const ProcessEdits& edits, const std::string& prefix, Spec& spec) {
  for (const Variable& variable : edits.variables) set_variable(variable, prefix + "env", spec);
  for (const auto& group : edits.groups) spec.add_once(prefix + "user/additionalGids", group.value);
  // A process without capabilities of its own gets the container's from the runtime.
  const bool is_root = value_at<std::uint32_t>(spec.document(), prefix + "user/uid") == 0;
  for (const auto& capability : edits.capabilities) {
    if (spec[prefix + "capabilities/bounding"].empty()) break;
    // As `docker run --cap-add` does it: never inheritable or ambient, so only root gains anything.
    for (const char* set : {"bounding", "effective", "permitted"}) {
      if (is_root || set == std::string_view("bounding"))
        spec.add_once(prefix + "capabilities/" + set, capability.value);
    }
  }
  const auto is_memlock = [](const Json& limit) { return text_at(limit, "type") == "RLIMIT_MEMLOCK"; };
  if (edits.memlock && !has(spec[prefix + "rlimits"], is_memlock)) {
    const std::uint64_t bytes = edits.memlock->value;
    spec.add(prefix + "rlimits", {{"type", "RLIMIT_MEMLOCK"}, {"hard", bytes}, {"soft", bytes}});
  }
}

void apply_to_spec(const Plan& plan, Spec& spec) {
  // A rootless runtime cannot set rules, and its engine writes none.
  const bool takes_rules = !plan.nodes_are_bound || !spec["linux/resources/devices"].empty();
  for (const Node& node : plan.nodes) {
    add_node(node, plan.nodes_are_bound, spec);
    if (takes_rules) allow_device(node.number, "linux/resources/devices", spec);
  }
  add_mounts(plan, spec);
  if (plan.shm_bytes) resize_own_shm(plan.shm_bytes->value, spec);
  apply_to_process(plan.process, "process/", spec);

  Strings calls;
  for (const auto& call : plan.syscalls) calls.push_back(call.value);
  if (!calls.empty()) spec.add("linux/seccomp/syscalls", {{"names", calls}, {"action", "SCMP_ACT_ALLOW"}});
}

}  // namespace accel
