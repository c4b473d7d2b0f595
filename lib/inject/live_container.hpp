#pragma once

#include <optional>
#include <string>

#include "base/problem.hpp"
#include "inject/namespaces.hpp"
#include "inject/own_tmpfs.hpp"
#include "sys/tree.hpp"

namespace accel {

// The first process of a container that has been created and not yet started. Without a `pid` (0), the
// container is being built in our own namespaces.
class LiveProcess {
 public:
  explicit LiveProcess(pid_t pid);

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] Namespaces& namespaces() { return namespaces_; }
  [[nodiscard]] const Namespaces& namespaces() const { return namespaces_; }

  // Runtimes drop what a hook prints unless it fails, so this goes to the container's standard error.
  void warn(const Problem& problem) const;
  // Every later warning also goes to `record`, as a line of JSON.
  void copy_warnings_to(Fd record) { record_ = std::move(record); }
  // For when an earlier run of the hook has given the same warnings.
  void mute() { is_muted_ = true; }

 private:
  pid_t pid_;
  bool is_muted_ = false;
  Namespaces namespaces_;
  Fd standard_error_;
  Fd record_;
};

// The same, with access to its files. That needs openat2.
class LiveContainer : public LiveProcess {
 public:
  // `rootfs_path` is the host's path of its root filesystem, which it may have entered already.
  LiveContainer(pid_t pid, const std::string& rootfs_path, const SharedMemory& shm = {});

  [[nodiscard]] const Tree& rootfs() const { return rootfs_; }
  [[nodiscard]] const OwnTmpfs& own_tmpfs() const { return own_tmpfs_; }
  // Call this before entering its namespaces.
  [[nodiscard]] bool has_entered_rootfs() const;
  // Empty unless /dev is a tmpfs of the container's own, in which we may create things.
  [[nodiscard]] const std::optional<Tree>& own_dev() const { return own_dev_; }

  // For a container without a spec. See Container::foreign_paths.
  [[nodiscard]] Strings foreign_paths() const;

  struct Place {
    Tree tree;
    std::string path;  // Inside `tree`.
  };
  // Empty unless `path` is on a tmpfs that only this container has, as with `--tmpfs /run`. A volume is never
  // one.
  [[nodiscard]] std::optional<Place> find_in_own_tmpfs(const std::string& path) const;

 private:
  OwnTmpfs own_tmpfs_;
  Tree rootfs_;
  std::optional<Tree> own_dev_;
};

// A path that starts with /dev, as `own_dev` knows it.
inline std::string below_dev(const std::string& path) { return path.substr(std::string_view("/dev").size()); }

}  // namespace accel
