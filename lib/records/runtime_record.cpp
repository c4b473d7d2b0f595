#include "records/runtime_record.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "records/container_record.hpp"
#include "records/store.hpp"
#include "records/user_records.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"

namespace accel {
namespace {

std::string absolute_root(const RuntimeCall& call) {
  std::error_code ignored;
  return call.state_root.empty() ? "" : std::filesystem::absolute(call.state_root, ignored).string();
}

// Engines keep their containers apart by --root, so the same id can exist under two of them. /run/a-b and
// /run/a/b give one name, so the second of two such containers gets a longer one.
std::string record_file(const RuntimeCall& call, const std::string& id) {
  const std::string root = absolute_root(call);
  const Strings parts = split(root, "/");
  std::string usual = fmt::format("{}@{}.json", file_name(id), join(parts, "-"));
  std::string longer = fmt::format("{}@{}@.json", file_name(id), join(parts, ":"));
  const RecordStore store = RecordStore::own();
  if (store.read(longer)) return longer;
  const auto record = root.empty() ? std::nullopt : store.read(usual);
  const auto is_below_root = [&](const std::string& path) {
    const Strings own = split(path, "/");
    return own.size() > parts.size() && std::equal(parts.begin(), parts.end(), own.begin());
  };
  return !record || has(record->state_paths, is_below_root) ? usual : longer;
}

// Without --root, a runtime keeps its state in a directory that has its name.
Strings state_directories(const RuntimeCall& call, const std::string& id, const Strings& runtime_names) {
  if (!call.state_root.empty()) return {absolute_root(call) + "/" + id};
  Strings directories;
  for (const std::string& name : runtime_names) {
    if (!is_rootless() || user_runtime_directory() == "/run")
      directories.push_back(fmt::format("/run/{}/{}", name, id));
    if (user_runtime_directory() != "/run")
      directories.push_back(fmt::format("{}/{}/{}", user_runtime_directory(), name, id));
  }
  return directories;
}

// The files in which runc or crun keeps a container's state.
Strings state_files(const RuntimeCall& call, const std::string& id, const std::string& runtime_name) {
  Strings paths = state_directories(call, id, {runtime_name});
  for (std::string& path : paths) path += runtime_name == "runc" ? "/state.json" : "/status";
  return paths;
}

// A program's name does not tell which runtime it is: some hosts link runc to crun.
Strings state_paths(const RuntimeCall& call, const std::string& id, const std::string& runtime_name) {
  Strings paths = state_files(call, id, "crun");
  if (runtime_name == "crun") return paths;
  append(paths, state_files(call, id, "runc"));
  if (runtime_name == "runc") return paths;
  append(paths, state_directories(call, id, {runtime_name}));
  append(paths, state_directories(call, id + "_sandbox:*", {runtime_name}));  // gVisor's.
  return paths;
}

// youki's file has the same name as runc's, but not this key.
bool is_state_of(const std::string& runtime_name, const std::string& path) {
  return runtime_name == "crun" ? exists(path)
                                : read_attribute(path).find("init_process_pid") != std::string::npos;
}

}  // namespace

std::optional<ContainerRecord> find_record(const RuntimeCall& call) {
  for (const std::string& id : call.possible_ids) {
    auto record = RecordStore::own().read(record_file(call, id));
    if (record && container_exists(*record)) return record;
  }
  return std::nullopt;
}

std::optional<std::string> recorded_runtime(const RuntimeCall& call) {
  const auto record = find_record(call);
  return record && exists(record->runtime) ? std::optional(record->runtime) : std::nullopt;
}

std::optional<std::string> runtime_with_state(const RuntimeCall& call) {
  for (const std::string& id : call.possible_ids) {
    for (const char* name : {"runc", "crun"}) {
      if (has(state_files(call, id, name), [&](const std::string& path) { return is_state_of(name, path); }))
        return name;
    }
  }
  return std::nullopt;
}

ContainerRecord new_record(const RuntimeCall& call, const std::string& runtime) {
  return {.file = record_file(call, call.container_id),
          .id = call.container_id,
          .runtime = runtime,
          .state_paths = state_paths(call, call.container_id, file_name(runtime)),
          .creator = ProcessId::of(::getpid()),
          .is_foreground = call.is_foreground_run};
}

ContainerRecord new_record(const std::string& id, pid_t first_process) {
  const std::string name = id.empty() ? fmt::format("pid-{}", first_process) : id;
  return {.file = fmt::format("{}@{}.json", file_name(name), first_process),
          .id = name,
          .first_process = ProcessId::of(first_process)};
}

void settle_record(const RuntimeCall& call) {
  for (const std::string& id : call.possible_ids) {
    const std::string file = record_file(call, id);
    RecordStore::own().settle(file, std::chrono::seconds(2));
    if (is_rootless() && !RecordStore::own().read(file)) user_records::remove(file);
  }
}

Fd open_record_for_warnings(const std::string& file) {
  return is_rootless() ? user_records::open_to_append(file) : RecordStore::own().open_to_append(file);
}

}  // namespace accel
