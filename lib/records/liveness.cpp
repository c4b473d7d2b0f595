#include "records/liveness.hpp"

#include <unistd.h>

#include "oci/json.hpp"
#include "sys/file.hpp"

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

// We must take its container to run. A directory alone is what a `create` that was killed leaves.
bool is_unreadable_state(const std::string& path) {
  if (const auto file = status(path)) return S_ISREG(file->st_mode);
  return state_exists(path);
}

// From the state of runc, crun or youki.
std::optional<ProcessId> process_in(const std::string& path) try {
  const Json state = parse_json(read_file(path), path);
  if (state.contains("init_process_pid"))
    return ProcessId{value_at<pid_t>(state, "init_process_pid"),
                     value_at<std::uint64_t>(state, "init_process_start")};
  if (state.contains("pid"))
    return ProcessId{value_at<pid_t>(state, "pid"), value_at<std::uint64_t>(state, "process-start-time")};
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

// crun has a field for it, and runc a label.
std::string bundle_in(const std::string& path) try {
  const Json state = parse_json(read_file(path), path);
  for (const std::string& label : value_at<Strings>(state, "config/labels")) {
    if (label.starts_with("bundle=")) return label.substr(label.find('=') + 1);
  }
  return text_at(state, "bundle");
} catch (const Error&) {
  return {};
}

// An engine that is killed between `create` and `start` can later delete the bundle and forget the container.
// Its first process then waits on this FIFO for ever.
bool is_abandoned(const std::string& state_file) {
  if (!exists(parent_path(state_file) + "/exec.fifo")) return false;
  const std::string bundle = bundle_in(state_file);
  return !bundle.empty() && ::access(bundle.c_str(), F_OK) != 0 && errno == ENOENT;
}

}  // namespace

bool container_exists(const ContainerRecord& record) {
  return has(record.state_paths, state_exists) || record.creator.is_running() ||
         record.first_process.is_running();
}

std::optional<ProcessId> find_first_process(const ContainerRecord& record) {
  if (record.first_process.pid > 0) return record.first_process;
  for (const std::string& path : record.state_paths) {
    for (const char* below : {"", "/state.json", "/status"}) {
      if (const auto process = process_in(path + below)) return process;
    }
  }
  return std::nullopt;
}

bool is_live(const ContainerRecord& record) {
  // In this order, because the creator writes the state before it ends.
  if (record.creator.is_running()) return true;
  if (has(record.state_paths, is_abandoned)) return false;
  const auto process = find_first_process(record);
  return process ? process->is_running() : has(record.state_paths, is_unreadable_state);
}

}  // namespace accel
