#pragma once

#include <functional>

#include "base/problem.hpp"
#include "sys/fd.hpp"

namespace accel {

// Grows a /dev/shm that is already mounted. That cannot be undone, so call this after all that can fail. It
// does nothing unless it finds a smaller tmpfs that is not the host's own. A failure is only a warning.
[[nodiscard]] Problems grow_shm(const std::function<Fd()>& find_shm, std::uint64_t bytes);

}  // namespace accel
