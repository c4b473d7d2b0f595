#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/problem.hpp"
#include "model/container.hpp"
#include "model/plan.hpp"
#include "sys/fd.hpp"

namespace accel {

// Tells which tmpfs belongs to one container. Only such a tmpfs may be resized, or get nodes, links and
// mounts. A path proves nothing, because a link in the image can move a user's volume to /dev or /dev/shm.
class OwnTmpfs {
 public:
  // Make this before entering the container's mount namespace. `is_inside` says that our caller has entered
  // it already.
  OwnTmpfs(bool is_inside, const SharedMemory& shm);

  // True for a file on a tmpfs that the host has no mount of, or on the /dev/shm that the engine has made for
  // this container or its pod.
  [[nodiscard]] bool holds(const Fd& file) const;

 private:
  std::string hosts_mounts_;
  std::optional<dev_t> engines_shm_;
};

// Grows a /dev/shm that is already mounted, and turns its huge pages on. That cannot be undone, so call this
// after all that can fail. It does nothing unless the tmpfs is the container's own. A failure is
// only a warning.
[[nodiscard]] Problems grow_shm(const Fd& shm, const OwnTmpfs& own, const Plan& plan);

}  // namespace accel
