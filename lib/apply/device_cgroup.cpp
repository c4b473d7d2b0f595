#include "apply/device_cgroup.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>

#include "apply/device_filter.hpp"
#include "model/refusal.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

constexpr const char* kCgroupRoot = "/sys/fs/cgroup";

// As runc decides it.
bool is_unified() {
  struct statfs filesystem {};
  check(::statfs(kCgroupRoot, &filesystem), "inspect", kCgroupRoot);
  return filesystem.f_type == CGROUP2_SUPER_MAGIC;
}

// Lines are "ID:CONTROLLERS:PATH", and the unified hierarchy's has no controllers.
std::string cgroup_of(const std::string& process, bool unified) {
  for (const std::string& line : split(read_file("/proc/" + process + "/cgroup"), "\n")) {
    const std::size_t first = line.find(':') + 1;
    const std::size_t second = line.find(':', first);
    const Strings controllers = split(line.substr(first, second - first), ",");
    if (unified ? controllers.empty() : contains(controllers, "devices")) return line.substr(second + 1);
  }
  return {};
}

}  // namespace

void allow_devices(pid_t pid, const std::vector<DeviceNumber>& devices) {
  if (devices.empty()) return;
  const bool unified = is_unified();
  const std::string cgroup = cgroup_of(std::to_string(pid), unified);
  // A container without a cgroup of its own shares the engine's, which is not ours to widen.
  if (cgroup == cgroup_of("self", unified)) return;
  if (contains(split(cgroup, "/"), "..")) {
    throw Refusal("the container's cgroup is outside the hook's cgroup namespace");
  }

  if (unified) {
    const std::string path = kCgroupRoot + cgroup;
    // Under systemd, crun attaches its filter to the scope and puts the process one level below.
    if (!widen_device_filters(path, devices) && path.ends_with(".scope/container")) {
      widen_device_filters(parent_path(path), devices);
    }
    return;
  }
  const std::string path = fmt::format("{}/devices{}/devices.allow", kCgroupRoot, cgroup);
  const Fd rules = open_file(path, O_WRONLY);
  for (const DeviceNumber& device : devices) {
    write_all(rules.get(), fmt::format("c {}:{} rwm", device.major, device.minor), path);
  }
}

}  // namespace accel
