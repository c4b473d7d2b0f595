#pragma once

#include <sys/types.h>

#include <cstdint>

namespace accel {

// A process. Its start time tells it from a later one with the same id.
struct ProcessId {
  pid_t pid = 0;
  std::uint64_t start = 0;  // In clock ticks since boot. 0 if unknown.

  static ProcessId of(pid_t pid);

  // False for a zombie.
  [[nodiscard]] bool is_running() const;
  bool operator==(const ProcessId&) const = default;
};

}  // namespace accel
