#include "apply/live_container.hpp"

#include <fcntl.h>

#include "model/refusal.hpp"
#include "model/text.hpp"
#include "sys/file.hpp"
#include "sys/mount.hpp"
#include "sys/process.hpp"

namespace accel {
namespace {

Root open_root(pid_t pid, const std::string& root_path) {
  if (!Root::is_supported()) {
    throw Refusal(
        "the hook needs openat2 (Linux 5.6); on this kernel, use accel-container-runtime as the runtime");
  }
  const struct stat hosts = status(open_file("/", O_PATH));
  Fd root = open_file(pid == 0 ? "/" : fmt::format("/proc/{}/root", pid), O_PATH | O_DIRECTORY);
  // runc and crun call hooks before they change the root, and Singularity after.
  if (is_same_file(status(root), hosts)) root = Root(std::move(root)).find(root_path + "/.");
  if (!root) throw Refusal("the container's root, {}, is not a directory", excerpt(root_path));
  if (is_same_file(status(root), hosts)) {
    throw Refusal("the container's root is the host's, which we do not change");
  }
  return Root(std::move(root));
}

std::optional<Root> open_own_dev(const Root& root) {
  Fd dev = root.find("/dev/.", Root::Reach::no_symlinks);
  const auto hosts = status("/dev");
  if (!dev || !tmpfs_bytes(dev) || (hosts && hosts->st_dev == status(dev).st_dev)) return std::nullopt;
  return Root(std::move(dev));
}

}  // namespace

LiveContainer::LiveContainer(pid_t pid, const std::string& root_path)
    : LiveProcess(pid), root_(open_root(pid, root_path)), own_dev_(open_own_dev(root_)) {}

bool LiveContainer::has_changed_root() const {
  const auto current = status(fmt::format("/proc/{}/root", pid()));
  return current && is_same_file(*current, status(root_.directory()));
}

LiveProcess::LiveProcess(pid_t pid)
    : pid_(pid),
      namespaces_(pid == 0 ? Namespaces() : Namespaces(pid)),
      standard_error_(pid == 0 ? Fd() : standard_error_of(pid)) {}

void LiveProcess::warn(const std::string& message) const {
  if (is_muted_) return;
  write_line(standard_error_ ? standard_error_.get() : STDERR_FILENO,
             "accel-container-hook: warning: " + printable(message));
}

}  // namespace accel
