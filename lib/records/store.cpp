#include "records/store.hpp"

#include <sys/file.h>

#include <ctime>
#include <map>
#include <thread>

#include "records/container_record.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"
#include "sys/replace.hpp"

namespace accel {
namespace {

constexpr const char* kRootsRecords = "/run/accel-container-runtime";

// In name order, the containers that named the device come first.
std::string marker_name(const ContainerRecord::HeldDevice& device, const std::string& file) {
  return (device.is_named ? "0" : "1") + file;
}

// Whatever the engine's umask is, users must be able to read these.
void make_public_directory(const std::string& path) {
  if (::mkdir(path.c_str(), 0755) == 0) ::chmod(path.c_str(), 0755);
}

void mark(const std::string& directory, const std::string& name) {
  const std::string marker = directory + "/" + name;
  const auto make = [&] { return ::mknod(marker.c_str(), S_IFREG | 0644, 0) == 0 || errno == EEXIST; };
  if (make()) return;
  make_public_directory(parent_path(directory));
  make_public_directory(directory);
  if (!make()) check(-1, "create", marker);
}

}  // namespace

std::string user_runtime_directory() {
  const char* directory = std::getenv("XDG_RUNTIME_DIR");
  return directory != nullptr && directory[0] == '/' ? directory : "/run";
}

RecordStore RecordStore::own() {
  return {is_rootless() ? user_runtime_directory() + "/accel-container-runtime" : kRootsRecords, ::geteuid()};
}

RecordStore RecordStore::roots() {
  // A user namespace shows root's files under another id.
  const auto run = is_rootless() ? status("/proc/sys") : std::nullopt;
  return {kRootsRecords, run ? run->st_uid : 0};
}

// A record names a program that we run, so nobody else may be able to write one.
bool RecordStore::is_safe() const {
  struct stat found {};
  // Rootless Docker has a /run of its own, with a link for each entry of the real one.
  const bool follows = directory_ == kRootsRecords && is_rootless();
  return ::fstatat(AT_FDCWD, directory_.c_str(), &found, follows ? 0 : AT_SYMLINK_NOFOLLOW) == 0 &&
         S_ISDIR(found.st_mode) && found.st_uid == owner_ && (found.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

Strings RecordStore::files() const {
  return is_safe() ? list_directory(directory_, [](std::string_view name) { return name.ends_with(".json"); })
                   : Strings{};
}

std::string RecordStore::holders_directory(std::string_view vendor, const std::string& key) const {
  return fmt::format("{}/holders/{}", directory_, file_name(fmt::format("{}-{}", vendor, key)));
}

std::optional<RecordStore::Lock> RecordStore::lock(std::chrono::milliseconds patience) const {
  make_public_directory(directory_);
  Fd file(is_safe() ? ::open((directory_ + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (file && ::flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (std::chrono::steady_clock::now() >= deadline) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return file ? std::optional(Lock{std::move(file)}) : std::nullopt;
}

std::optional<ContainerRecord> RecordStore::read(const std::string& file) const {
  const std::string text = is_safe() ? read_attribute(directory_ + "/" + file) : "";
  auto record = text.empty() ? std::nullopt : parse_record(text);
  if (record) record->file = file;
  return record;
}

std::vector<ContainerRecord> RecordStore::read_live() const {
  std::vector<ContainerRecord> records;
  for (const std::string& file : files()) {
    if (auto record = read(file);
        record && (!record->nodes.empty() || !record->devices.empty()) && still_holds(*record))
      records.push_back(std::move(*record));
  }
  return records;
}

std::vector<ContainerRecord> RecordStore::read_existing() const {
  std::vector<ContainerRecord> records;
  for (const std::string& file : files()) {
    if (auto record = read(file); record && container_exists(*record)) records.push_back(std::move(*record));
  }
  return records;
}

std::vector<ContainerRecord> RecordStore::read_reserving() const {
  std::vector<ContainerRecord> records;
  for (const std::string& file : list_directory(directory_ + "/reserved")) {
    if (auto record = read(file); record && record->has_reservation() && still_holds(*record))
      records.push_back(std::move(*record));
  }
  return records;
}

std::optional<ContainerRecord> RecordStore::read_earlier(const std::string& id) const {
  const std::string prefix = file_name(id) + "@";
  for (const std::string& file :
       list_directory(directory_, [&](std::string_view name) { return name.starts_with(prefix); })) {
    if (auto record = read(file); record && !is_live(*record)) return record;
  }
  auto ended = read("ended/" + file_name(id));
  if (ended) ended->file.clear();
  return ended;
}

std::vector<ContainerRecord> RecordStore::holders_of(std::string_view vendor, const std::string& key,
                                                     std::size_t most, const Strings& but_files) const {
  std::vector<ContainerRecord> records;
  for (const std::string& marker : list_directory(holders_directory(vendor, key))) {
    if (records.size() == most) break;
    auto record = contains(but_files, marker.substr(1)) ? std::nullopt : read(marker.substr(1));
    // A marker only says where to look. Its container may have been made again, with other devices.
    const auto is_this_one = [&](const ContainerRecord::HeldDevice& device) {
      return device.is_held && device.vendor == vendor && device.key == key &&
             marker_name(device, marker.substr(1)) == marker;
    };
    if (record && has(record->devices, is_this_one) && still_holds(*record))
      records.push_back(std::move(*record));
  }
  return records;
}

void RecordStore::write(const Lock& /*lock*/, const ContainerRecord& record) const {
  replace_file_in(open_file(directory_, O_PATH | O_DIRECTORY), record.file, serialize_record(record));
  for (const ContainerRecord::HeldDevice& device : record.devices) {
    if (device.is_held) mark(holders_directory(device.vendor, device.key), marker_name(device, record.file));
  }
  if (record.has_reservation()) mark(directory_ + "/reserved", record.file);
}

void RecordStore::remove(const Lock& /*lock*/, const std::string& file) const {
  if (!exists(directory_ + "/" + file)) return;
  if (const auto record = read(file)) {
    for (const auto& device : record->devices)
      ::unlink((holders_directory(device.vendor, device.key) + "/" + marker_name(device, file)).c_str());
  }
  ::unlink((directory_ + "/reserved/" + file).c_str());
  ::unlink((directory_ + "/" + file).c_str());
}

// Most containers are removed after one run, so the older half goes whenever there are too many.
void RecordStore::note_ended(const ContainerRecord& record) const try {
  constexpr std::size_t kMostEnded = 1024;
  const std::string directory = directory_ + "/ended/";
  make_public_directory(directory);
  replace_file_in(open_file(directory, O_PATH | O_DIRECTORY), file_name(record.id),
                  serialize_record({.id = record.id, .devices = record.devices}));
  const Strings names = list_directory(directory);
  if (names.size() <= kMostEnded) return;
  std::multimap<std::int64_t, std::string> by_age;
  for (const std::string& name : names) {
    if (const auto file = status(directory + name)) by_age.emplace(file->st_mtime, directory + name);
  }
  for (; by_age.size() > kMostEnded / 2; by_age.erase(by_age.begin()))
    ::unlink(by_age.begin()->second.c_str());
} catch (const Error&) {
  return;  // Its next start may then get other devices.
}

void RecordStore::release(const Lock& lock, const ContainerRecord& record) const {
  log_release(record);
  if (record.was_chosen && !record.nodes.empty()) note_ended(record);
  remove(lock, record.file);
}

void RecordStore::settle(const std::string& file, std::chrono::milliseconds patience) const try {
  if (const auto record = read(file); record ? container_exists(*record) : !exists(directory_ + "/" + file))
    return;
  const auto held = lock(patience);
  if (!held) return;
  // Look again with the lock, because the id may have been given to a new container meanwhile.
  auto record = read(file);
  if (!record) return remove(*held, file);
  if (container_exists(*record)) return;
  if (!awaits_restart(*record)) return release(*held, *record);
  if (record->ended != 0) return;
  record->ended = std::time(nullptr);
  write(*held, *record);
} catch (const Error&) {
  return;  // A later sweep tries again.
}

void RecordStore::sweep(std::size_t most) const {
  const Strings all = files();
  for (std::size_t i = 0; i < std::min(most, all.size()); ++i)
    settle(all[(static_cast<std::size_t>(::getpid()) + i) % all.size()], std::chrono::milliseconds(0));
}

Fd RecordStore::open_to_append(const std::string& file) const {
  return Fd(is_safe() && !file.empty()
                ? ::open((directory_ + "/" + file_name(file)).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)
                : -1);
}

}  // namespace accel
