#pragma once

#include <functional>
#include <map>

#include "model/inventory.hpp"
#include "oci/spec.hpp"
#include "sys/process.hpp"
#include "sys/process_id.hpp"

namespace accel {

// What we note of one container. Running containers outlive upgrades, so a later version must still read this
// one's.
struct ContainerRecord {
  struct HeldDevice {
    std::string vendor;
    std::string index;
    std::string key;
    bool is_named = false;     // The container asked for it, and not for all.
    bool is_held = true;       // False for a monitor.
    bool is_reserved = false;  // free:N gave it.
    std::uint64_t memory = 0;  // Its limit in bytes. 0 if it has none.
  };

  std::string file;  // Its name in the directory of records.
  std::string id;
  std::string name;
  std::string name_source;  // The engine's file that has the current name.
  std::string image;
  std::optional<uid_t> user;  // Who started it, if that is known.

  // A record has either these three, or `first_process`.
  std::string runtime;
  Strings state_paths;  // One of them exists for as long as the container does.
  ProcessId creator;    // We, and then the low-level runtime. While that runs, the paths may not exist yet.
  ProcessId first_process;
  // Its directory, which users can see though they cannot read the state. Empty if unknown.
  std::string cgroup;
  bool is_foreground = false;     // It ends with its creator.
  bool restarts = false;          // It has a restart policy.
  bool was_chosen = false;        // We chose its devices, and try to choose the same at its next start.
  bool shares_by_memory = false;  // Others like it may have the rest of its devices.
  std::int64_t ended = 0;         // When we first found it gone.
  // From `precreate`, which cannot note its choice: the keys of the devices that nobody held when it chose.
  Strings unheld;

  std::int64_t since = 0;  // In seconds since 1970.
  std::vector<HeldDevice> devices;
  std::vector<Node> nodes;
  Strings variables;
  std::map<std::string, std::string> driver_versions;  // By vendor, where the container has the host's files.
  Strings warnings;

  // These are not saved.
  bool is_users = false;      // A user wrote it, so nothing in it is trusted.
  std::vector<gid_t> groups;  // That user's.

  [[nodiscard]] bool holds_devices() const { return has(devices, std::mem_fn(&HeldDevice::is_held)); }
  [[nodiscard]] bool has_reservation() const { return has(devices, std::mem_fn(&HeldDevice::is_reserved)); }
};

// For the system log: "ID (NAME) of user 1000: nvidia 0,1".
std::string log_text(const ContainerRecord& record);
void log_release(const ContainerRecord& record);

// One line. The hook appends each of its warnings as a further line.
std::string serialize_record(const ContainerRecord& record);
// Empty if the text is not a record.
std::optional<ContainerRecord> parse_record(std::string_view text);

// Docker and Podman keep a container's name out of its spec. Returns their file that has it, or nothing.
std::string find_name_source(const Spec& spec, const std::string& id);
// Fills in the name and the image as the engine has them now, if we may read that.
void read_engines_names(ContainerRecord& record);

// Nothing tells us when a container ends, so each reader of a record finds that out for itself.

// Whether the low-level runtime still knows the container, running or not. Its record must last that long.
bool container_exists(const ContainerRecord& record);

// Whether it is being created or runs, and so holds its devices.
bool is_live(const ContainerRecord& record);

// Whether it has ended, but its engine is about to start it again. It keeps its devices for two minutes.
bool awaits_restart(const ContainerRecord& record);
inline bool still_holds(const ContainerRecord& record) { return is_live(record) || awaits_restart(record); }
// Empty if the container is still being created, or we may not read the low-level runtime's state.
std::optional<ProcessId> find_first_process(const ContainerRecord& record);

}  // namespace accel
