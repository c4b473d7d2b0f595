#pragma once

#include "base/problem.hpp"
#include "deliver/own_tmpfs.hpp"
#include "model/plan.hpp"
#include "sys/fd.hpp"

namespace accel {

// Grows a /dev/shm that is already mounted, and turns its huge pages on. That cannot be undone, so call this
// after all that can fail. It does nothing unless the tmpfs is the container's own. A failure is
// only a warning.
[[nodiscard]] Problems grow_shm(const Fd& shm, const OwnTmpfs& own, const Plan& plan);

}  // namespace accel
