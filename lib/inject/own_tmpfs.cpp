#include "inject/own_tmpfs.hpp"

#include <sys/sysmacros.h>

#include "base/problem.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/mount.hpp"
#include "sys/privilege.hpp"

namespace accel {
namespace {

// As /proc/PID/mountinfo has it.
std::string mount_field(dev_t device) { return fmt::format(" {}:{} ", major(device), minor(device)); }

std::string read_hosts_mounts(bool is_inside) {
  if (!is_inside) return read_file("/proc/self/mountinfo");
  // Our own list has the container's mounts too. hidepid hides the first process from a user, who cannot
  // resize the host's tmpfs or make a node anyway.
  std::string mounts = is_rootless() ? read_attribute("/proc/1/mountinfo") : read_file("/proc/1/mountinfo");
  for (const char* path : {"/dev", "/dev/shm", "/run"}) {
    if (const auto hosts = status(path)) mounts += mount_field(hosts->st_dev);
  }
  return mounts;
}

}  // namespace

OwnTmpfs::OwnTmpfs(bool is_inside, const SharedMemory& shm) : hosts_mounts_(read_hosts_mounts(is_inside)) {
  const auto engines = shm.kind == SharedMemory::Kind::engine_bind ? status(shm.source) : std::nullopt;
  if (engines) engines_shm_ = engines->st_dev;
}

bool OwnTmpfs::holds(const Fd& file) const {
  if (!file || !tmpfs_bytes(file)) return false;
  const dev_t device = status(file).st_dev;
  return device == engines_shm_ || hosts_mounts_.find(mount_field(device)) == std::string::npos;
}

Problems grow_shm(const Fd& shm, const OwnTmpfs& own, const Plan& plan) {
  if (!own.holds(shm)) return {};
  const char* consequence = plan.shm_bytes ? ", so jobs that fill it will die of SIGBUS" : "";
  try {
    const std::uint64_t current = tmpfs_bytes(shm).value_or(0);
    // A size of 0 is a tmpfs without a limit.
    if (plan.shm_bytes && current != 0 && current < plan.shm_bytes->value)
      set_tmpfs_option(shm, "size", std::to_string(plan.shm_bytes->value), "/dev/shm");
    consequence = ", so it has no huge pages";
    if (plan.shm_huge_pages) set_tmpfs_option(shm, "huge", "within_size", "/dev/shm");
    return {};
  } catch (const SystemError& error) {
    return {error.as_warning().with_suffix(consequence)};
  }
}

}  // namespace accel
