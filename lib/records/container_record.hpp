#pragma once

#include <map>

#include "model/inventory.hpp"
#include "oci/spec.hpp"
#include "sys/process.hpp"

namespace accel {

// What we note of one container. Running containers outlive upgrades, so a later version must still read this
// one's.
struct ContainerRecord {
  struct HeldDevice {
    std::string vendor;
    std::string index;
    std::string key;
    bool is_named = false;  // The container asked for it, and not for all.
    bool is_held = true;    // False for a monitor.
  };

  std::string file;  // Its name in the directory of records.
  std::string id;
  std::string name;
  std::string name_source;  // The engine's file that has the current name.

  // A record has either these three, or `first_process`.
  std::string runtime;
  Strings state_paths;  // One of them exists for as long as the container does.
  ProcessId creator;    // We, and then the low-level runtime. While that runs, the paths may not exist yet.
  ProcessId first_process;

  std::int64_t since = 0;  // In seconds since 1970.
  std::vector<HeldDevice> devices;
  std::vector<Node> nodes;
  Strings variables;
  std::map<std::string, std::string> driver_versions;  // By vendor, where the container has the host's files.
  Strings warnings;
};

// One line. The hook appends each of its warnings as a further line.
std::string serialize_record(const ContainerRecord& record);
// Empty if the text is not a record.
std::optional<ContainerRecord> parse_record(std::string_view text);

// Docker and Podman keep a container's name out of its spec. Returns their file that has it, or nothing.
std::string find_name_source(const Spec& spec, const std::string& id);

// The name that the engine has now, if we may read it, and otherwise the one in the record.
std::string current_name(const ContainerRecord& record);

// Nothing tells us when a container ends, so each reader of a record finds that out for itself.

// Whether the low-level runtime still knows the container, running or not. Its record must last that long.
bool container_exists(const ContainerRecord& record);

// Whether it is being created or runs, and so holds its devices.
bool is_live(const ContainerRecord& record);

// Empty if the container is still being created, or we may not read the low-level runtime's state.
std::optional<ProcessId> find_first_process(const ContainerRecord& record);

}  // namespace accel
