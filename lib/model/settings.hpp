#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/problem.hpp"
#include "base/size.hpp"
#include "base/text.hpp"

namespace accel {

inline constexpr std::string_view kSettingsPath = "/etc/accel-container-runtime/config.toml";
// Its *.toml files are read after that one, in name order.
inline constexpr std::string_view kDropInDirectory = "/etc/accel-container-runtime/config.d";
inline constexpr std::size_t kMostDropIns = 256;
// Editors leave hidden files beside the one that they have open, and those are not settings.
inline bool is_drop_in_name(std::string_view name) {
  return name.ends_with(".toml") && !name.starts_with('.');
}
// A file that sets this key to true overrides no value of a file that does not.
inline constexpr std::string_view kOnlyDefaultsKey = "only_defaults";
// Holds ENGINE.toml, in which `accel-ctk configure` notes the low-level runtime that the engine used before
// us.
inline constexpr std::string_view kEnginesDirectory = "/etc/accel-container-runtime/engines";

using SettingValue = std::variant<bool, std::string, Strings>;

// runtime-config/config.toml explains each setting, and a test holds it to the defaults.
struct VendorSettings {
  bool enabled = true;
  std::string refusal;  // If it is set, every request is refused with it.
  std::string default_request;
  bool unprivileged_variables = true;
  bool volume_mount_requests = false;
  Strings swarm_resources;
  bool device_nodes = true;
  Strings capabilities;  // Linux's.
  Strings driver_capabilities;
  Strings allowed_driver_capabilities{"utility", "compute"};
  std::string driver_root = "/";
  std::string device_root = "/";
  Strings library_directories;  // Searched before the usual ones, inside `driver_root`.
  Strings tool_directories;
  std::uint64_t max_devices = 0;  // 0 is no limit.
  std::uint64_t max_devices_per_user = 0;
  Size max_device_memory{100, true};
  Strings exclude;
  Strings keep_for_named;
  Strings extras;                           // The permissions for VendorInfo::switches.
  std::map<std::string, SettingValue> own;  // The keys that only this vendor has.

  [[nodiscard]] bool flag(const std::string& key) const { return std::get<bool>(own.at(key)); }
  [[nodiscard]] const std::string& text(const std::string& key) const {
    return std::get<std::string>(own.at(key));
  }
  [[nodiscard]] const Strings& list(const std::string& key) const { return std::get<Strings>(own.at(key)); }
  bool operator==(const VendorSettings&) const = default;
};

struct Settings {
  Strings runtimes{"runc", "crun"};

  bool grow_shm = true;
  Size shm_size{50, true};
  Size shm_maximum{100, true};

  bool shm_huge_pages = true;
  bool shm_huge_pages_by_default = false;
  bool shm_scales_by_devices = false;
  std::string rdma_default = "none";
  bool rdma_allows_requests = true;
  bool rdma_allows_pod_requests = false;
  std::string numa_default = "none";
  std::string sharing_policy = "shared";
  bool numa_syscalls = true;
  bool raise_memlock = true;
  bool hook_edits_cgroups = true;

  std::string kubernetes_policy = "auto";
  std::string kubelet_directory = "/var/lib/kubelet";
  Strings trusted_namespaces;
  Strings reservation_namespaces;

  std::map<std::string_view, VendorSettings> vendors;  // By VendorInfo::name.

  bool operator==(const Settings&) const = default;
};

// Reading the file never throws, so that a broken one cannot stop `kill` or `delete`. What could be read is
// used.
struct SettingsFile {
  Settings settings;
  Problems errors;
  Problems unknown_keys;

  struct Origin {
    std::string place;  // FILE:LINE
    bool is_only_default = false;
  };
  std::map<std::string, Origin> origins;  // By key, for those that some file sets.

  // Otherwise each engine keeps its own low-level runtime.
  [[nodiscard]] bool sets_runtimes() const { return origins.contains("runtimes"); }

  // Call this before granting anything, because the part that could not be read may be a restriction.
  void require_valid() const {
    if (!errors.empty()) throw Error(errors.front());
  }
};

}  // namespace accel
