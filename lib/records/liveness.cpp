#include <unistd.h>

#include <ctime>

#include "oci/json.hpp"
#include "records/container_record.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"

namespace accel {
namespace {

// A path that ends in "*" stands for any file whose name starts that way.
bool state_exists(const std::string& path) {
  if (!path.ends_with('*'))
    return ::access(path.c_str(), F_OK) == 0 || errno == EACCES;  // Users may not look there.
  const std::string start = file_name(path.substr(0, path.size() - 1));
  return !list_directory(parent_path(path), [&](std::string_view name) {
            return name.starts_with(start);
          }).empty();
}

// If the state file cannot be read, assume that the container is running. A directory without that file is
// left by a `create` that was killed.
bool is_unreadable_state(const std::string& path) {
  if (const auto file = status(path)) return S_ISREG(file->st_mode);
  return state_exists(path);
}

// What runc, crun or youki keeps of a container.
struct RuntimeState {
  ProcessId first_process;
  std::string bundle;
  bool awaits_start = false;
};

std::optional<RuntimeState> read_runtime_state(const std::string& path) try {
  const Json saved = parse_json(read_file(path), path);
  const bool is_runcs = saved.contains("init_process_pid");
  if (!is_runcs && !saved.contains("pid")) return std::nullopt;
  RuntimeState state{.bundle = text_at(saved, "bundle"),
                     .awaits_start = exists(parent_path(path) + "/exec.fifo")};
  state.first_process.pid = value_at<pid_t>(saved, is_runcs ? "init_process_pid" : "pid");
  state.first_process.start =
      value_at<std::uint64_t>(saved, is_runcs ? "init_process_start" : "process-start-time");
  for (const std::string& label : value_at<Strings>(saved, "config/labels")) {
    if (label.starts_with("bundle=")) state.bundle = label.substr(label.find('=') + 1);
  }
  return state;
} catch (const Error&) {
  return std::nullopt;
}

std::optional<RuntimeState> find_runtime_state(const ContainerRecord& record) {
  for (const std::string& path : record.state_paths) {
    for (const char* below : {"", "/state.json", "/status"}) {
      if (auto state = read_runtime_state(path + below)) return state;
    }
  }
  return std::nullopt;
}

// An engine that is killed between `create` and `start` can later delete the bundle and forget the container.
// Its first process then waits for ever.
bool is_abandoned(const RuntimeState& state) {
  return state.awaits_start && !state.bundle.empty() && ::access(state.bundle.c_str(), F_OK) != 0 &&
         errno == ENOENT;
}

}  // namespace

bool container_exists(const ContainerRecord& record) {
  return has(record.state_paths, state_exists) || record.creator.is_running() ||
         record.first_process.is_running();
}

std::optional<ProcessId> find_first_process(const ContainerRecord& record) {
  if (record.first_process.pid > 0) return record.first_process;
  const auto state = find_runtime_state(record);
  return state ? std::optional(state->first_process) : std::nullopt;
}

bool is_live(const ContainerRecord& record) {
  // In this order, because the creator writes the state before it ends.
  if (record.creator.is_running() || record.first_process.is_running()) return true;
  const auto state = find_runtime_state(record);
  if (!state) {
    const bool has_ended =
        record.is_foreground || (!record.cgroup.empty() && is_rootless() && !exists(record.cgroup));
    return !has_ended && has(record.state_paths, is_unreadable_state);
  }
  return state->first_process.is_running() && !is_abandoned(*state);
}

bool awaits_restart(const ContainerRecord& record) {
  constexpr std::int64_t kLongestGap = 120;
  if (!record.restarts || record.nodes.empty() ||
      (record.ended != 0 && std::time(nullptr) - record.ended >= kLongestGap))
    return false;
  try {
    // Docker counts a container as running until it has decided not to restart it.
    const Json config = parse_json(read_file(record.name_source), record.name_source);
    return at(config, "State/Running") == true || at(config, "HasBeenManuallyRestarted") == true;
  } catch (const SystemError& error) {
    return error.code == EACCES && record.ended != 0;  // A user cannot ask Docker.
  } catch (const Error&) {
    return false;
  }
}

}  // namespace accel
