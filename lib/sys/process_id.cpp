#include "sys/process_id.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <csignal>

#include "base/text.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

constexpr std::size_t kStartField = 19;

// The fields after the program's name, which may itself hold blanks and brackets. Empty if they cannot be
// read.
Strings status_fields(pid_t pid) {
  const std::string text = read_attribute(fmt::format("/proc/{}/stat", pid));
  Strings fields = split(text.substr(text.rfind(')') + 1), " ");
  return fields.size() > kStartField ? fields : Strings{};
}

}  // namespace

ProcessId ProcessId::of(pid_t pid) {
  const Strings fields = status_fields(pid);
  return {pid, fields.empty() ? 0 : parse_number(fields[kStartField]).value_or(0)};
}

bool ProcessId::is_running() const {
  if (pid <= 0) return false;
  const Strings fields = status_fields(pid);
  if (fields.empty()) return ::kill(pid, 0) != 0 && errno == EPERM;  // /proc may hide other users' processes.
  return fields.front() != "Z" && (start == 0 || parse_number(fields[kStartField]) == start);
}

}  // namespace accel
