#include "records/user_records.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"
#include "sys/replace.hpp"

namespace accel::user_records {
namespace {

constexpr const char* kDirectory = "/dev/shm/accel-container-runtime";
constexpr std::size_t kMostFiles = 2048;
constexpr std::size_t kLargestRecord = std::size_t{64} << 10U;
constexpr std::size_t kMostBytes = std::size_t{4} << 20U;

Fd open_directory() { return Fd(::open(kDirectory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)); }

std::string own_name(const std::string& file) { return fmt::format("{}-{}", own_user(), file_name(file)); }

// `bytes` counts what has been read.
std::optional<ContainerRecord> read(const Fd& directory, const std::string& name, std::size_t& bytes) try {
  const Fd file(::openat(directory.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file || !S_ISREG(status(file).st_mode)) return std::nullopt;
  bytes += std::min(static_cast<std::size_t>(status(file).st_size), kLargestRecord);
  auto record = parse_record(read_all(file.get(), name, kLargestRecord));
  if (!record) return std::nullopt;
  // A user namespace shows every other user's files under one id.
  if (!is_in_user_namespace()) record->user = status(file).st_uid;
  record->file = name.substr(name.find('-') + 1);
  record->is_users = true;
  // A user must not choose files for root to read.
  record->name_source = record->cgroup = "";
  record->state_paths.clear();
  record->restarts = record->shares_by_memory = false;
  return record;
} catch (const Error&) {
  return std::nullopt;
}

// A container's process may have one of the user's subordinate ids, but then its parent is the user's.
bool is_users_process(const ProcessId& process, ContainerRecord& record) {
  if (process.start == 0 || !process.is_running()) return false;
  auto found = read_process_status(std::to_string(process.pid));
  if (!found || is_in_user_namespace()) return is_rootless();  // One user cannot check on another.
  if (found->user != record.user) found = read_process_status(std::to_string(found->parent));
  if (!found || found->user != record.user) return false;
  record.groups = found->groups;
  return true;
}

}  // namespace

std::vector<ContainerRecord> read_live() {
  const Fd directory = open_directory();
  std::vector<ContainerRecord> records;
  std::size_t bytes = 0;
  for (const std::string& name : list_directory(directory, {}, kMostFiles)) {
    if (bytes > kMostBytes) break;
    auto record = name.ends_with(".json") ? read(directory, name, bytes) : std::nullopt;
    if (!record) continue;
    if (is_users_process(record->first_process, *record) || is_users_process(record->creator, *record)) {
      records.push_back(std::move(*record));
    } else if (record->runtime.empty() && ::unlinkat(directory.get(), name.c_str(), 0) == 0) {
      log_release(*record);  // With our runtime, `delete` does both.
    }
  }
  return records;
}

void write(const ContainerRecord& record) {
  if (::mkdir(kDirectory, 0755) == 0) ::chmod(kDirectory, S_ISVTX | ACCESSPERMS);
  const Fd directory = open_directory();
  check(directory.get(), "open", kDirectory);
  replace_file_in(directory, own_name(record.file), serialize_record(record));
}

void remove(const std::string& file) { ::unlinkat(open_directory().get(), own_name(file).c_str(), 0); }

bool exist() { return !list_directory(open_directory(), {}, 1).empty(); }

std::optional<ContainerRecord> read_own(const std::string& file) {
  std::size_t bytes = 0;
  return read(open_directory(), own_name(file), bytes);
}

Fd open_to_append(const std::string& file) {
  return Fd(::openat(open_directory().get(), own_name(file).c_str(),
                     O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
}

void note_first_process(const std::string& file, pid_t pid) {
  auto record = read_own(file);
  if (!record) return;
  record->first_process = ProcessId::of(pid);
  write(*record);
}

}  // namespace accel::user_records
