#pragma once

#include <functional>

#include "base/problem.hpp"
#include "model/plan.hpp"
#include "sys/fd.hpp"

namespace accel {

// Grows a /dev/shm that is already mounted, and turns its huge pages on. That cannot be undone, so call this
// after all that can fail. It does nothing unless it finds a tmpfs that is not the host's own. A failure is
// only a warning.
[[nodiscard]] Problems grow_shm(const std::function<Fd()>& find_shm, const Plan& plan);

}  // namespace accel
