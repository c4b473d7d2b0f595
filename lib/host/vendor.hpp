#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/facts.hpp"

namespace accel {

// Some device names are slow to find out. A lookup tells a vendor's code which names this start needs, and
// keeps the answers.
class Lookup {
 public:
  bool wants_all_names = false;
  std::vector<DeviceName> wanted_names;
  bool wants_busy_processes = false;  // And all else that free:N goes by: health, and direct links.
  bool wants_health = false;          // As far as files tell it.
  bool wants_memory = false;          // Its size, and whether it can be limited.
  bool has_tried_modprobe = false;

  // The output of `accel-ctk COMMAND`, which runs at most once. A vendor's own code is loaded only in such a
  // child, which gets an empty environment and a time limit. Empty if it failed.
  const std::optional<std::string>& output_of_helper(const std::string& command);

 private:
  std::map<std::string, std::optional<std::string>> outputs_;
};

// Without NVIDIA's persistence daemon, its library takes seconds to wake each GPU.
inline constexpr std::chrono::seconds kHelperTimeLimit{30};

// A call of the hook under the name of a vendor's command.
struct CommandCall {
  CommandFlags flags;
  std::string rootfs;
  pid_t pid = 0;  // 0 if the container is being built in the caller's own namespaces.
  bool edits_cgroup = true;
  bool is_question = false;  // It sets up no container, so accel-ctk answers it.
};

// What a hook can see of a container that the vendor's own CDI file has equipped.
struct CdiHookContext {
  VendorSettings settings;
  Strings names_in_dev;
  std::vector<Strings> hooks;  // The arguments of each of its createContainer hooks.
};

struct CdiHookVerb {
  std::function<ImageEdits(const CdiHookContext&)> edits;
  Strings devices_to_limit;  // By id. Such a hook runs on the host, and changes no file.
};

// A vendor's part of the facts, without the container's wishes.
struct VendorHost {
  const VendorInfo* info = nullptr;
  const VendorSettings& settings;
  const Inventory& inventory;
  const Strings& plugins_mount_points;  // What its device plugin mounts in the container.
};

struct Vendor : VendorInfo {
  Inventory (*find_devices)(const VendorSettings& settings, Lookup& lookup) = nullptr;
  Needs (*find_needs)(const VendorHost& vendor, const Container& container, const Grant& grant,
                      Lookup& lookup) = nullptr;

  // A command of the vendor's toolkit that engines call to set up a container, if it has one.
  std::string_view command_name;
  CommandCall (*parse_command)(const Strings& arguments) = nullptr;

  // The hook that CDI files call if the vendor's own code wrote them. The result is empty if there is nothing
  // to do.
  std::string_view cdi_hook_name;
  CdiHookVerb (*parse_cdi_hook)(Strings arguments, Problems& warnings) = nullptr;

  // For a driver that keeps its own accounts of memory. `cgroup` is the container's directory.
  void (*set_memory_limit)(const MemoryLimit& limit, const std::string& cgroup) = nullptr;
  std::optional<std::uint64_t> (*read_memory_use)(const std::string& id, const std::string& cgroup) = nullptr;
};

// For the --version of a program under a vendor's name.
std::string true_identity();
using Vendors = std::vector<Vendor>;

}  // namespace accel
