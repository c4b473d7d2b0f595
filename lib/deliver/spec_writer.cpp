#include "deliver/spec_writer.hpp"

#include <map>
#include <set>

#include "base/environment.hpp"
#include "base/problem.hpp"
#include "oci/spec.hpp"

namespace accel {
namespace {

Json bind_mount(const std::string& source, const std::string& destination, const Strings& options) {
  return {{"destination", destination}, {"type", "bind"}, {"source", source}, {"options", options}};
}

void open_listed_node(const Node& node, std::size_t position, Spec& spec) {
  Json device = spec["linux/devices"][position];
  if (at(device, "major") != node.number.major || at(device, "minor") != node.number.minor) {
    throw Error("the container already has another device at {}", node.path)
        .with_remedy("remove that --device option");
  }
  device["fileMode"] = kAnyUser;
  spec.replace("linux/devices", position, std::move(device));
}

void remove_nodes(const std::vector<Node>& nodes, Spec& spec) {
  const auto is_for_one = [&](const Json& entry) {
    return at(entry, "type") == "c" && has(nodes, [&](const Node& node) {
             return at(entry, "major") == node.number.major && at(entry, "minor") == node.number.minor;
           });
  };
  for (const char* list : {"linux/devices", "linux/resources/devices"}) spec.remove_if(list, is_for_one);
}

void add_nodes(const Plan& plan, Spec& spec) {
  std::map<std::string, std::size_t> listed;
  std::size_t position = 0;
  for (const Json& device : spec["linux/devices"]) listed[text_at(device, "path")] = position++;

  Json::array_t devices;
  for (const Node& node : plan.nodes) {
    if (node.is_on_volume) continue;
    if (plan.nodes_are_bound && node.host_path != node.path) {
      // The low-level runtime binds a listed node from the same path on the host, which is wrong with a
      // `device_root`.
      spec.add_once("mounts", bind_mount(node.host_path, node.path, {"bind", "nosuid", "noexec"}));
    } else if (const auto found = listed.find(node.path); found != listed.end()) {
      open_listed_node(node, found->second, spec);
    } else {
      devices.push_back({{"fileMode", kAnyUser},
                         {"gid", 0},
                         {"major", node.number.major},
                         {"minor", node.number.minor},
                         {"path", node.path},
                         {"type", "c"},
                         {"uid", 0}});
    }
  }
  spec.add_all("linux/devices", std::move(devices));
}

void add_mounts(const Plan& plan, Spec& spec) {
  if (!plan.steps.directory.empty()) {
    spec.add_once("mounts", {{"destination", plan.steps.directory},
                             {"type", "tmpfs"},
                             {"source", "tmpfs"},
                             {"options", Strings{"nosuid", "nodev", "mode=755", "size=16m"}}});
  }
  std::vector<Mount> mounts = plan.steps.hook_binds_files ? std::vector<Mount>{} : private_mounts(plan.steps);
  append(mounts, plan.mounts);
  for (const Mount& mount : mounts) {
    const Strings options{"bind", mount.is_writable ? "noexec" : "ro", "nosuid", "nodev"};
    spec.add_once("mounts", bind_mount(mount.source, mount.destination, options));
  }
}

void edit_own_shm(const Plan& plan, Spec& spec) {
  const auto position = find_shm_mount(spec);
  if (!position || text_at(spec["mounts"][*position], "type") != "tmpfs" ||
      is_bind(spec["mounts"][*position]))
    return;
  Json mount = spec["mounts"][*position];
  auto options = value_at<Strings>(mount, "options");
  if (plan.shm_bytes) {
    std::erase_if(options, [](const std::string& option) { return option.starts_with("size="); });
    options.push_back("size=" + std::to_string(plan.shm_bytes->value));
  }
  if (plan.shm_huge_pages) options.emplace_back("huge=within_size");
  mount["options"] = options;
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

void allow_devices_in(const std::string& list, const std::vector<DeviceNumber>& devices, Spec& spec) {
  // A later rule that denies may undo any before it.
  std::set<DeviceNumber> allowed;
  for (const Json& rule : spec[list]) {
    if (!value_at<bool>(rule, "allow")) {
      allowed.clear();
    } else if (text_at(rule, "type") == "c" && text_at(rule, "access") == "rwm" &&
               at(rule, "major").is_number_unsigned() && at(rule, "minor").is_number_unsigned()) {
      allowed.insert({value_at<std::uint32_t>(rule, "major"), value_at<std::uint32_t>(rule, "minor")});
    }
  }
  Json::array_t rules;
  for (const DeviceNumber& device : devices) {
    if (!allowed.insert(device).second) continue;
    rules.push_back({{"access", "rwm"},
                     {"allow", true},
                     {"major", device.major},
                     {"minor", device.minor},
                     {"type", "c"}});
  }
  spec.add_all(list, std::move(rules));
}

void apply_to_process(const ProcessEdits& edits, const std::string& prefix, Spec& spec) {
  for (const Variable& variable : edits.variables) set_variable(variable, prefix + "env", spec);
  for (const auto& group : edits.groups) spec.add_once(prefix + "user/additionalGids", group.value);
  // A process without capabilities of its own gets the container's from the low-level runtime.
  const bool is_root = value_at<std::uint32_t>(spec.document(), prefix + "user/uid") == 0;
  for (const auto& capability : edits.capabilities) {
    if (spec[prefix + "capabilities/bounding"].empty()) break;
    // As `docker run --cap-add` does it: never inheritable or ambient, so only root gains anything.
    for (const char* set : {"bounding", "effective", "permitted"}) {
      if (is_root || set == std::string_view("bounding")) {
        spec.add_once(prefix + "capabilities/" + set, capability.value);
      }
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
  const bool takes_rules = !plan.is_rootless || !spec["linux/resources/devices"].empty();
  if (!plan.removed_nodes.empty()) remove_nodes(plan.removed_nodes, spec);
  add_nodes(plan, spec);
  if (takes_rules) allow_devices_in("linux/resources/devices", plan.device_numbers(), spec);
  add_mounts(plan, spec);
  if (plan.shm_bytes || plan.shm_huge_pages) edit_own_shm(plan, spec);
  if (plan.cpus) spec.set("linux/resources/cpu/cpus", plan.cpus->value);
  apply_to_process(plan.process, "process/", spec);

  Strings calls;
  for (const auto& call : plan.syscalls) calls.push_back(call.value);
  if (!calls.empty()) spec.add("linux/seccomp/syscalls", {{"names", calls}, {"action", "SCMP_ACT_ALLOW"}});
}

}  // namespace accel
