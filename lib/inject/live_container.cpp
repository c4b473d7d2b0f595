#include "inject/live_container.hpp"

#include <fcntl.h>

#include "base/problem.hpp"
#include "base/text.hpp"
#include "oci/json.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel {
namespace {

Tree open_rootfs(pid_t pid, const std::string& rootfs_path) {
  if (!Tree::is_supported()) {
    throw Error("the hook needs openat2 (Linux 5.6)")
        .with_remedy("on this kernel, use accel-container-runtime as the runtime");
  }
  const struct stat hosts = status(open_file("/", O_PATH));
  Fd root = open_file(pid == 0 ? "/" : fmt::format("/proc/{}/root", pid), O_PATH | O_DIRECTORY);
  // runc and crun call hooks before the container enters its root filesystem, and Singularity after.
  if (is_same_file(status(root), hosts)) root = Tree(std::move(root)).find(rootfs_path + "/.");
  if (!root) throw Error("the container's root filesystem, {}, is not a directory", excerpt(rootfs_path));
  if (is_same_file(status(root), hosts)) {
    throw Error("cannot add devices: the container uses the host's / as its root filesystem")
        .with_remedy("set root.path in config.json to a separate directory");
  }
  return Tree(std::move(root));
}

std::optional<Tree> open_own_dev(const Tree& root, const OwnTmpfs& own) {
  Fd dev = root.find("/dev/.", Tree::Reach::no_symlinks);
  return own.holds(dev) ? std::optional(Tree(std::move(dev))) : std::nullopt;
}

}  // namespace

LiveContainer::LiveContainer(pid_t pid, const std::string& rootfs_path, const SharedMemory& shm)
    : LiveProcess(pid),
      own_tmpfs_(pid == 0, shm),
      rootfs_(open_rootfs(pid, rootfs_path)),
      own_dev_(open_own_dev(rootfs_, own_tmpfs_)) {}

std::optional<LiveContainer::Place> LiveContainer::find_in_own_tmpfs(const std::string& path) const {
  std::string top = parent_path(path);
  while (top.size() > 1 && !rootfs_.find(top + "/.")) top = parent_path(top);
  Fd directory = rootfs_.find(top + "/.");
  if (top.size() <= 1 || !own_tmpfs_.holds(directory)) return std::nullopt;
  return Place{Tree(std::move(directory)), path.substr(top.size())};
}

Strings LiveContainer::foreign_paths() const {
  const bool has_plain_usr =
      rootfs_.find("/usr", Tree::Reach::own_mount) && rootfs_.find("/usr", Tree::Reach::no_symlinks);
  return has_plain_usr ? Strings{} : Strings{"/usr"};
}

bool LiveContainer::has_entered_rootfs() const {
  const auto current = status(fmt::format("/proc/{}/root", pid()));
  return current && is_same_file(*current, status(rootfs_.directory()));
}

LiveProcess::LiveProcess(pid_t pid)
    : pid_(pid),
      namespaces_(pid == 0 ? Namespaces() : Namespaces(pid)),
      standard_error_(pid == 0 ? Fd() : standard_error_of(pid)) {}

void LiveProcess::warn(const Problem& problem) const {
  if (is_muted_) return;
  if (record_) write_line(record_.get(), to_text(problem.text()));
  write_line(standard_error_ ? standard_error_.get() : STDERR_FILENO,
             "accel-container-hook: warning: " + printable(problem.text()));
}

}  // namespace accel
