#include "records/runtime_record.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "oci/json.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"
#include "sys/replace.hpp"

namespace accel {
namespace {

struct RuntimeRecord {
  std::string program;
  Strings state_paths;  // One of them exists for as long as the container does.
  pid_t creator =
      0;  // Our pid, which the low-level runtime keeps. While that runs, the paths may not exist yet.
};

std::string user_runtime_directory() {
  const char* directory = std::getenv("XDG_RUNTIME_DIR");
  return directory != nullptr && directory[0] == '/' ? directory : "/run";
}

std::string records_directory() {
  return (is_rootless() ? user_runtime_directory() : "/run") + "/accel-container-runtime";
}

// A record names a program that we run, so nobody else may be able to write one.
bool is_safe(const std::string& directory) {
  struct stat found {};
  return ::lstat(directory.c_str(), &found) == 0 && S_ISDIR(found.st_mode) && found.st_uid == ::geteuid() &&
         (found.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::string absolute_root(const RuntimeCall& call) {
  std::error_code ignored;
  return call.state_root.empty() ? "" : std::filesystem::absolute(call.state_root, ignored).string();
}

// Engines keep their containers apart by --root, so the same id can exist under two of them.
std::string record_path(const RuntimeCall& call, const std::string& id) {
  return fmt::format("{}/{}@{}.json", records_directory(), file_name(id),
                     join(split(absolute_root(call), "/"), "-"));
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

// The files in which runc or crun keeps a container's state. Any other runtime may be a build of either.
Strings state_paths(const RuntimeCall& call, const std::string& id, const std::string& runtime_name) {
  if (runtime_name != "runc" && runtime_name != "crun") {
    Strings paths = state_directories(call, id, {"runc", "crun", runtime_name});
    append(paths, state_directories(call, id + "_*", {runtime_name}));  // gVisor's are ID_sandbox:ID.state.
    return paths;
  }
  Strings paths = state_directories(call, id, {runtime_name});
  for (std::string& path : paths) path += runtime_name == "runc" ? "/state.json" : "/status";
  return paths;
}

std::optional<RuntimeRecord> read_runtime_record(const std::string& path) try {
  const auto text = read_if_present(path);
  if (!text) return std::nullopt;
  const Json saved = parse_json(*text, path);
  return RuntimeRecord{text_at(saved, "runtime"), value_at<Strings>(saved, "state_paths"),
                       value_at<pid_t>(saved, "creator")};
} catch (const std::exception&) {
  return std::nullopt;
}

// A path that ends in "*" stands for any file whose name starts that way.
bool state_exists(const std::string& path) {
  if (!path.ends_with('*')) return exists(path);
  const std::string start = file_name(path.substr(0, path.size() - 1));
  return !list_directory(parent_path(path), [&](std::string_view name) {
            return name.starts_with(start);
          }).empty();
}

// youki's file has the same name as runc's, but not this key.
bool is_state_of(const std::string& runtime_name, const std::string& path) {
  return runtime_name == "crun" ? exists(path)
                                : read_attribute(path).find("init_process_pid") != std::string::npos;
}

bool container_exists(const RuntimeRecord& record) {
  return has(record.state_paths, state_exists) || (record.creator > 0 && ::kill(record.creator, 0) == 0);
}

}  // namespace

std::optional<std::string> recorded_runtime(const RuntimeCall& call) {
  if (call.possible_ids.empty() || !is_safe(records_directory())) return std::nullopt;
  for (const std::string& id : call.possible_ids) {
    const auto record = read_runtime_record(record_path(call, id));
    if (record && container_exists(*record) && exists(record->program)) return record->program;
  }
  return std::nullopt;
}

std::optional<std::string> runtime_with_state(const RuntimeCall& call) {
  for (const std::string& id : call.possible_ids) {
    for (const char* name : {"runc", "crun"}) {
      if (has(state_paths(call, id, name), [&](const std::string& path) { return is_state_of(name, path); }))
        return name;
    }
  }
  return std::nullopt;
}

void record_runtime(const RuntimeCall& call, const std::string& program) try {
  const std::string directory = records_directory();
  ::mkdir(directory.c_str(), 0755);
  if (!is_safe(directory)) return;
  const Json record{{"version", 1},
                    {"runtime", program},
                    {"creator", ::getpid()},
                    {"state_paths", state_paths(call, call.container_id, file_name(program))}};
  replace_file(record_path(call, call.container_id), to_text(record));
} catch (const std::exception&) {
  // The container must start even with a full or read-only /run. runtime_with_state will find its runtime.
}

void remove_record(const RuntimeCall& call) {
  if (is_safe(records_directory())) ::unlink(record_path(call, call.container_id).c_str());
}

void remove_stale_records() {
  const std::string directory = records_directory();
  if (!is_safe(directory)) return;
  for (const std::string& name : list_directory(directory)) {
    const std::string path = directory + "/" + name;
    const auto record = name.ends_with(".json") ? read_runtime_record(path) : std::nullopt;
    if (record && !container_exists(*record)) ::unlink(path.c_str());
  }
}

}  // namespace accel
