#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Other processes, as /proc shows them.
namespace accel {

// A process. Its start time tells it from a later one with the same id.
struct ProcessId {
  pid_t pid = 0;
  std::uint64_t start = 0;  // In clock ticks since boot. 0 if unknown.

  static ProcessId of(pid_t pid);
  // False for a zombie, unless only its main thread has ended.
  [[nodiscard]] bool is_running() const;

  bool operator==(const ProcessId&) const = default;
};

struct ProcessStatus {
  std::string name;
  pid_t parent = 0;
  uid_t user = 0;
  std::vector<gid_t> groups;
  bool is_stopped = false;
};

// `process` is a pid or "self". Empty if there is none, or /proc hides it.
std::optional<ProcessStatus> read_process_status(const std::string& process);

// The id that our user has outside our user namespace.
uid_t own_user();

}  // namespace accel
