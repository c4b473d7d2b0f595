#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/size.hpp"
#include "model/request.hpp"

// Everything that a container's variables can say. plan/request.cpp fills it in, and plan/choose/ decides
// what is granted. Nothing here is trusted.
namespace accel {

template <typename Value>
struct Wish {
  Value value{};
  std::string source;  // NAME=VALUE, for messages.
};

// A limit on the memory of each device. `value` is empty if the variable is mistyped.
using MemoryWish = Wish<std::optional<Size>>;

// What an image says that it needs from the driver.
struct Requirements {
  std::map<std::string, std::string> terms;  // By the variable or flag that states them.
  bool wants_optional_files = false;
};

struct VendorWishes {
  std::vector<Request> devices;   // Each of the vendor's request variables that has a value.
  bool declines_default = false;  // Its main variable is set, if only to nothing.
  std::optional<Request> swarm;   // What Docker Swarm has given the task.

  std::optional<Request> by_mounts;
  std::vector<Switch> switches;
  std::optional<Strings> driver_capabilities;
  Requirements requirements;
  std::optional<MemoryWish> memory_limit;
  std::optional<MemoryWish> memory_request;  // What other containers must leave to it.
  std::vector<Wish<Strings>> selections;     // The values of VendorInfo::selection_variables.
  std::optional<Strings> steering;           // That of VendorInfo::steering_variable.
};

// ACCEL_VISIBLE_DEVICES.
struct NeutralWish {
  std::string source;
  std::string bare;                               // What comes before any KIND=.
  std::map<std::string_view, Request> by_vendor;  // What follows each vendor's KIND=.
  std::optional<Problem> mistake;
  bool is_typed = false;
};

struct Wishes {
  std::map<std::string_view, VendorWishes> vendors;  // By VendorInfo::name.
  std::optional<NeutralWish> any_devices;
  std::optional<MemoryWish> device_memory;
  std::optional<Wish<Strings>> adapters;
  std::optional<Wish<Size>> shm_size;
  std::optional<bool> shm_huge_pages;
  std::optional<bool> local_cpus;
  std::optional<bool> is_monitor;

  // We add to these two, and give no default to a variable that is set.
  std::optional<std::string> path;
  std::string library_path;
  Strings icd_files;  // The only ones that the Vulkan and EGL loaders will read.
  std::set<std::string, std::less<>> names;

  Problems mistakes;  // Values that we cannot read. They stop only a container that gets a device.

  [[nodiscard]] const VendorWishes& of(const VendorInfo& vendor) const {
    static const VendorWishes nothing;
    const auto found = vendors.find(vendor.name);
    return found == vendors.end() ? nothing : found->second;
  }
};

// The same as flags of a vendor's command, which engines call to set up a container.
struct CommandFlags {
  Strings devices;
  Strings driver_capabilities;
  Strings requirements;
  std::map<std::string_view, Strings> switches;  // By SwitchInfo::name.
};

}  // namespace accel
