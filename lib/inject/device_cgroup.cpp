#include "inject/device_cgroup.hpp"

#include <fcntl.h>

#include "base/problem.hpp"
#include "sys/cgroup.hpp"
#include "sys/child.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

constexpr const char* kCgroupRoot = "/sys/fs/cgroup";

void write_device_rules(const std::string& cgroup, const std::vector<DeviceNumber>& devices) {
  const std::string path = fmt::format("{}/devices{}/devices.allow", kCgroupRoot, cgroup);
  const Fd rules = open_file(path, O_WRONLY);
  for (const DeviceNumber& device : devices) {
    write_all(rules.get(), fmt::format("c {}:{} rwm", device.major, device.minor), path);
  }
}

}  // namespace

Problems allow_devices(pid_t pid, const std::vector<DeviceNumber>& devices) {
  if (devices.empty()) return {};
  const bool unified = is_cgroup_v2();
  const char* controller = unified ? "" : "devices";
  const std::string cgroup = cgroup_of(std::to_string(pid), controller);
  // A container without a cgroup of its own shares the engine's, which we must not change.
  if (cgroup == cgroup_of("self", controller)) return {};
  if (contains(split(cgroup, "/"), "..")) {
    throw Error("the container's cgroup is outside the hook's cgroup namespace");
  }

  // Under systemd, crun puts the process one level below the scope, and both levels can have rules.
  Strings levels{cgroup};
  if (cgroup.ends_with(".scope/container")) levels.insert(levels.begin(), parent_path(cgroup));
  const auto scope = SystemdScope::of(levels.front());
  for (const std::string& level : levels) {
    if (unified) {
      widen_device_filters(kCgroupRoot + level, devices, scope ? scope->pinned_filter() : "");
    } else {
      write_device_rules(level, devices);
    }
  }
  if (!scope || scope->allow(devices)) return {};
  return {Problem::warning("systemd could not be told of the container's devices, so the next `systemctl "
                           "daemon-reload` takes them away")
              .with_remedy("use accel-container-runtime as the runtime")};
}

Strings denied_in_cgroup(pid_t pid, const std::map<std::string, Fd>& nodes) {
  const std::string cgroup = is_cgroup_v2()
                                 ? "/sys/fs/cgroup" + cgroup_of(std::to_string(pid), "")
                                 : "/sys/fs/cgroup/devices" + cgroup_of(std::to_string(pid), "devices");
  if (read_attribute(cgroup + "/cgroup.events").find("frozen 1") != std::string::npos)
    throw Error("the container is paused");
  return run_in_child("the check of the container's cgroup", [&](int /*reply*/) {
    write_all(open_file(cgroup + "/cgroup.procs", O_WRONLY).get(), "0", cgroup);
    Reply denied;
    for (const auto& [path, node] : nodes) {
      if (::access(fmt::format("/proc/self/fd/{}", node.get()).c_str(), R_OK | W_OK) != 0 && errno == EPERM)
        denied.push_back(path);
    }
    return denied;
  });
}

}  // namespace accel
