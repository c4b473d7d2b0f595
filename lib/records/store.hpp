#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "records/container_record.hpp"
#include "sys/fd.hpp"

namespace accel {

// A directory under /run with one file for each container. A reboot empties it.
//
//   ID@ROOT.json                  the record
//   holders/VENDOR-KEY/MARK+FILE  an empty file for each device held, so that no start reads every record
//   reserved/FILE                 an empty file for each record that has a device from free:N
//   ended/ID                      the last record of a container whose devices we chose
//   lock                          only its owner can open it, so no other user can hold up a start
//
// Reading never throws, because no fault of ours may stop `kill` or `delete`.
class RecordStore {
 public:
  // Root's for root, and otherwise one of the user's own.
  static RecordStore own();
  // Where the holders of devices are. Anybody may read it.
  static RecordStore roots();

  RecordStore(std::string directory, uid_t owner) : directory_(std::move(directory)), owner_(owner) {}

  // Proof that this process alone may change the records.
  struct Lock {
    Fd file;
  };
  // Empty if another process still has it after `patience`.
  [[nodiscard]] std::optional<Lock> lock(std::chrono::milliseconds patience) const;

  [[nodiscard]] std::optional<ContainerRecord> read(const std::string& file) const;
  [[nodiscard]] std::vector<ContainerRecord> read_live() const;
  // Also those of stopped containers, and of those that got no device.
  [[nodiscard]] std::vector<ContainerRecord> read_existing() const;
  [[nodiscard]] std::vector<ContainerRecord> read_reserving() const;
  // At most `most` of the containers that hold a device, with those that named it first.
  [[nodiscard]] std::vector<ContainerRecord> holders_of(std::string_view vendor, const std::string& key,
                                                        std::size_t most,
                                                        const Strings& but_files = {}) const;
  // Of the last container that had this id and has ended.
  [[nodiscard]] std::optional<ContainerRecord> read_earlier(const std::string& id) const;

  // Only `write` throws.
  void write(const Lock& lock, const ContainerRecord& record) const;
  void remove(const Lock& lock, const std::string& file) const;

  // Removes it too, but tells the system log, and notes its devices for its next start.
  void release(const Lock& lock, const ContainerRecord& record) const;
  // Releases the record if its container is gone and will not restart.
  void settle(const std::string& file, std::chrono::milliseconds patience) const;
  // The same for `most` of the records, from a place that differs each time.
  void sweep(std::size_t most = SIZE_MAX) const;

  // For the hook's warnings. Empty if there is no such record.
  [[nodiscard]] Fd open_to_append(const std::string& file) const;

 private:
  [[nodiscard]] bool is_safe() const;
  [[nodiscard]] Strings files() const;
  void note_ended(const ContainerRecord& record) const;
  [[nodiscard]] std::string holders_directory(std::string_view vendor, const std::string& key) const;

  std::string directory_;
  uid_t owner_;
};

// XDG_RUNTIME_DIR, or /run without one.
std::string user_runtime_directory();

// kubelet forgets a device plugin that is down for long, and after a reboot pods can start before the plugin
// does. A marker file keeps the vendor's devices from being free for all in between.

// The path of the vendor's marker file. Empty if there is none.
std::optional<std::string> find_scheduled_marker(std::string_view vendor);
void write_scheduled_marker(std::string_view vendor);

}  // namespace accel
