#include "sys/process_id.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/text.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

constexpr std::size_t kThreadsField = 17;
constexpr std::size_t kStartField = 19;

// The fields after the program's name, which may itself hold blanks and brackets. Empty if they cannot be
// read.
Strings status_fields(pid_t pid) {
  const std::string text = read_attribute(fmt::format("/proc/{}/stat", pid));
  Strings fields = split(text.substr(text.rfind(')') + 1), " ");
  return fields.size() > kStartField ? fields : Strings{};
}

// A time namespace shifts the start times that its processes read.
std::uint64_t start_in(const Strings& fields) {
  static const std::int64_t shift = [] {
    const Strings words = split(read_attribute("/proc/self/timens_offsets"), " \n");
    return words.size() < 6 ? 0 : parse_number<std::int64_t>(words[4]).value_or(0) * ::sysconf(_SC_CLK_TCK);
  }();
  return parse_number(fields[kStartField]).value_or(0) - static_cast<std::uint64_t>(shift);
}

}  // namespace

ProcessId ProcessId::of(pid_t pid) {
  const Strings fields = status_fields(pid);
  return {pid, fields.empty() ? 0 : start_in(fields)};
}

bool ProcessId::is_running() const {
  if (pid <= 0) return false;
  const Strings fields = status_fields(pid);
  if (fields.empty()) return ::kill(pid, 0) != 0 && errno == EPERM;  // /proc may hide other users' processes.
  const bool has_ended = fields.front() == "Z" && parse_number(fields[kThreadsField]) <= 1U;
  return !has_ended && (start == 0 || start_in(fields) == start);
}

std::optional<ProcessStatus> read_process_status(const std::string& process) {
  const Strings lines = split(read_attribute("/proc/" + process + "/status"), "\n");
  if (lines.empty()) return std::nullopt;
  ProcessStatus found;
  for (const std::string& line : lines) {
    const Strings words = split(line, " \t");
    if (words.size() < 2) continue;
    if (words[0] == "Name:") found.name = trim(line.substr(words[0].size()));
    if (words[0] == "State:") found.is_stopped = words[1] == "T";
    if (words[0] == "PPid:") found.parent = parse_number<pid_t>(words[1]).value_or(0);
    if (words[0] == "Uid:") found.user = parse_number<uid_t>(words[1]).value_or(0);
    if (words[0] != "Gid:" && words[0] != "Groups:") continue;
    for (const std::string& word : words) {
      if (const auto group = parse_number<gid_t>(word)) found.groups.push_back(*group);
    }
  }
  return found;
}

uid_t own_user() {
  for (const std::string& line : split(read_attribute("/proc/self/uid_map"), "\n")) {
    const Strings words = split(line, " ");
    if (words.size() == 3 && parse_number<uid_t>(words[0]) == ::getuid())
      return parse_number<uid_t>(words[1]).value_or(0);
  }
  return ::getuid();
}

}  // namespace accel
