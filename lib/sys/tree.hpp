#pragma once

#include <linux/openat2.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sys/fd.hpp"
#include "sys/file.hpp"

namespace accel {

// A directory tree whose content is hostile. The kernel resolves every path as if the tree were "/", and
// what comes back is an O_PATH descriptor, so looking at a FIFO or a device opens neither.
class Tree {
 public:
  // How far a lookup may go.
  enum class Reach {
    anywhere,
    own_mount,  // Not into a volume, /proc or any other mount.
    no_symlinks,
  };

  // The argument of openat2 for each Reach. They are constants, so that a seccomp filter can allow only
  // these.
  static const std::array<open_how, 3> kLookups;

  // A process that cannot reach /proc passes its /proc/self/fd as `own_descriptors`.
  explicit Tree(Fd directory, Fd own_descriptors = {})
      : directory_(std::move(directory)), own_descriptors_(std::move(own_descriptors)) {}
  static bool is_supported();  // openat2 came with Linux 5.6.

  [[nodiscard]] const Fd& directory() const { return directory_; }

  // Empty if there is no such file within reach.
  [[nodiscard]] Fd find(const std::string& path, Reach reach = Reach::anywhere) const;
  // For reading. Empty if there is no such file; anything but a regular file is an error.
  // Reach further only for a path that the engine has mounted: /proc has regular files that block or act when
  // they are read.
  [[nodiscard]] Fd open_regular(const std::string& path, Reach reach = Reach::own_mount) const;
  [[nodiscard]] std::optional<std::string> read(const std::string& path) const;
  [[nodiscard]] std::vector<std::string> list(const std::string& path, const NameFilter& wanted) const;

  // These change only the tree's own mount. A path that leads into another fails with EXDEV.
  [[nodiscard]] Fd make_directories(const std::string& path) const;
  [[nodiscard]] Fd make_mount_point(const std::string& path, bool is_directory) const;
  void write(const std::string& path, std::string_view content) const;

 private:
  [[nodiscard]] Fd resolve(const std::string& path, Reach reach) const;
  [[nodiscard]] Fd reopen(const Fd& file, const std::string& path) const;

  Fd directory_;
  Fd own_descriptors_;
};

}  // namespace accel
