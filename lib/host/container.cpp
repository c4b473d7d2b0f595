#include "host/container.hpp"

#include <unistd.h>

#include <cerrno>

#include "base/problem.hpp"
#include "host/hardware/drm.hpp"
#include "host/schedulers/pod.hpp"
#include "oci/spec.hpp"

namespace accel {
namespace {

// Checked first, so that no edit finds something else in place of a list.
void require_shape(const Spec& spec) {
  for (const char* path : {"process", "process/user", "process/capabilities", "hooks", "annotations", "linux",
                           "linux/resources", "linux/resources/cpu", "linux/seccomp"}) {
    if (!spec[path].is_null() && !spec[path].is_object()) throw WrongType(path, "type must be object");
  }
  for (const char* path :
       {"mounts", "process/rlimits", "process/user/additionalGids", "process/capabilities/effective",
        "process/capabilities/permitted", "hooks/prestart", "hooks/createRuntime", "linux/devices",
        "linux/resources/devices", "linux/seccomp/syscalls"}) {
    if (!spec[path].is_null() && !spec[path].is_array()) throw WrongType(path, "type must be array");
  }
}

std::vector<IdRange> read_ranges(const Json& mappings) {
  std::vector<IdRange> ranges;
  for (const Json& range : mappings) {
    ranges.push_back({value_at<std::uint32_t>(range, "containerID"), value_at<std::uint32_t>(range, "hostID"),
                      value_at<std::uint32_t>(range, "size")});
  }
  return ranges;
}

void read_process(const Json& process, Container& container) {
  container.uid = value_at<std::uint32_t>(process, "user/uid");
  container.gid = value_at<std::uint32_t>(process, "user/gid");
  container.bounding_capabilities = value_at<Strings>(process, "capabilities/bounding");
  for (const Json& limit : at(process, "rlimits")) {
    if (text_at(limit, "type") == "RLIMIT_MEMLOCK")
      container.memlock_limit = value_at<std::uint64_t>(limit, "soft");
  }
}

Container::Network read_network(const Json& namespaces) {
  for (const Json& entry : namespaces) {
    if (text_at(entry, "type") == "network")
      return text_at(entry, "path").empty() ? Container::Network::own : Container::Network::joined;
  }
  return Container::Network::hosts;
}

void read_seccomp(const Json& seccomp, Container& container) {
  // A filter that allows by default needs no rule, and libseccomp rejects a rule that repeats the default.
  const std::string otherwise = text_at(seccomp, "defaultAction");
  if (otherwise.empty() || otherwise == "SCMP_ACT_ALLOW" || otherwise == "SCMP_ACT_LOG") return;
  for (const Json& rule : at(seccomp, "syscalls")) {
    const bool allows = at(rule, "action") == "SCMP_ACT_ALLOW" && at(rule, "args").empty();
    for (const Json& name : at(rule, "names")) {
      if (!name.is_string()) throw WrongType("linux/seccomp/syscalls", "names must be strings");
      const auto& call = name.get_ref<const std::string&>();
      if (!SyscallFilter::is_of_interest(call)) continue;
      container.syscalls.named.push_back(call);
      if (allows) container.syscalls.allowed.push_back(call);
    }
  }
}

Container::Engine read_engine(const Json& annotations) {
  const Json& manager = at(annotations, "io.container.manager");
  if (manager == "libpod") return Container::Engine::podman;
  return manager == "cri-o" ? Container::Engine::crio : Container::Engine::other;
}

void read_limits(const Json& resources, Container& container) {
  container.cpus = text_at(resources, "cpu/cpus");
  if (const auto limit = value_at<std::int64_t>(resources, "memory/limit"); limit > 0) {
    container.memory_limit = limit;
  }
  for (const Json& pages : at(resources, "hugepageLimits")) {
    if (text_at(pages, "pageSize") == "2MB") {
      container.huge_page_limit = value_at<std::uint64_t>(pages, "limit");
    }
  }
}

// Rules apply in order. An unset type or number means all, and so does the -1 that Docker writes.
bool allows_every_device(const Spec& spec) {
  bool allows = false;
  for (const Json& rule : spec["linux/resources/devices"]) {
    const Json& major = at(rule, "major");
    if ((major.is_null() || major == -1) && text_at(rule, "type") != "b" && text_at(rule, "access") != "m") {
      allows = value_at<bool>(rule, "allow");
    }
  }
  return allows;
}

}  // namespace

std::string from_bundle(const std::string& bundle, const std::string& path) {
  return path.starts_with('/') ? path : bundle + "/" + path;
}

std::vector<Node> character_devices(const Spec& spec) {
  std::vector<Node> nodes;
  for (const Json& node : spec["linux/devices"]) {
    if (const std::string type = text_at(node, "type"); type != "c" && type != "u") continue;
    nodes.push_back({text_at(node, "path"),
                     {value_at<std::uint32_t>(node, "major"), value_at<std::uint32_t>(node, "minor")}});
    if (nodes.back().path.starts_with("/dev/dri/")) nodes.back().driver = drm_driver_of(nodes.back().path);
  }
  return nodes;
}

std::vector<Node> devices_with_own_rule(const Spec& spec) {
  std::vector<Node> nodes = character_devices(spec);
  std::erase_if(nodes, [&](const Node& node) {
    return !has(spec["linux/resources/devices"], [&](const Json& rule) {
      return at(rule, "allow") == true && at(rule, "major") == node.number.major &&
             at(rule, "minor") == node.number.minor;
    });
  });
  return nodes;
}

std::string rootfs_path(const Spec& spec, const std::string& bundle) {
  return from_bundle(bundle, text_at(spec.document(), "root/path"));
}

Environment variables_of(const Spec& spec) { return {value_at<Strings>(spec.document(), "process/env")}; }

Container read_container(const Spec& spec, const std::string& bundle) {
  require_shape(spec);
  Container container{.has_spec = true, .engine = read_engine(spec["annotations"])};
  read_process(spec["process"], container);
  read_seccomp(spec["linux/seccomp"], container);
  read_limits(spec["linux/resources"], container);
  container.uid_ranges = read_ranges(spec["linux/uidMappings"]);
  container.gid_ranges = read_ranges(spec["linux/gidMappings"]);
  // One that it joins has no mappings in the spec.
  container.has_user_namespace =
      !container.uid_ranges.empty() ||
      has(spec["linux/namespaces"], [](const Json& entry) { return text_at(entry, "type") == "user"; });
  container.network = read_network(spec["linux/namespaces"]);
  container.cgroup_path = text_at(spec.document(), "linux/cgroupsPath");
  container.is_privileged = allows_every_device(spec);
  for (const Json& node : spec["linux/devices"]) {
    if (text_at(node, "path").starts_with("/dev/dri/")) container.drm_nodes.push_back(text_at(node, "path"));
  }
  container.listed_nodes = container.is_privileged ? devices_with_own_rule(spec) : character_devices(spec);
  for (const Json& mount : spec["mounts"]) {
    const std::string source = text_at(mount, "source");
    container.volumes.push_back(
        {is_bind(mount) ? from_bundle(bundle, source) : source, destination_of(mount), is_bind(mount)});
  }
  container.keeps_host_groups = !spec["annotations/run.oci.keep_original_groups"].is_null();
  container.pod = read_pod(spec);
  if (container.pod && !container.huge_page_limit) container.huge_page_limit = read_pod_huge_page_limit(spec);
  container.shm = read_shared_memory(spec, container);
  container.rootfs = rootfs_path(spec, bundle);
  container.rootfs_is_writable = ::access(container.rootfs.c_str(), W_OK) == 0 || errno != EROFS;
  return container;
}

}  // namespace accel
