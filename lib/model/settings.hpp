#pragma once

#include <string>
#include <string_view>

#include "model/size.hpp"
#include "model/text.hpp"

namespace accel {

inline constexpr std::string_view kSettingsPath = "/etc/accel-container-runtime/config.toml";
// Holds ENGINE.toml, in which `accel-ctk configure` notes the low-level runtime that the engine used before
// us.
inline constexpr std::string_view kEnginesDirectory = "/etc/accel-container-runtime/engines";

// runtime-config/config.toml explains each setting, and a test holds it to these defaults.
struct VendorSettings {
  bool enabled = true;
  std::string default_request;
  bool unprivileged_variables = true;
  bool volume_mount_requests = false;
  Strings swarm_resources;
  bool device_nodes = true;
  Strings capabilities;
  Strings driver_capabilities;
  Strings allowed_driver_capabilities{"utility", "compute"};
  std::string driver_root = "/";
  std::string device_root = "/";
  bool operator==(const VendorSettings&) const = default;
};

struct Settings {
  Strings runtimes{"runc", "crun"};

  bool grow_shm = true;
  Size shm_size{50, true};
  Size shm_maximum{100, true};

  bool numa_syscalls = true;
  bool raise_memlock = true;
  bool hook_edits_cgroups = true;

  std::string kubernetes_policy = "auto";
  std::string kubelet_directory = "/var/lib/kubelet";
  Strings trusted_namespaces;

  VendorSettings gaudi{.capabilities{"CAP_SYS_NICE"}};
  bool gaudi_uverbs = true;
  bool gaudi_scale_out_ports = true;
  std::string gaudi_network_file = "/etc/habanalabs/gaudinet.json";

  VendorSettings nvidia{
      .driver_capabilities{"utility", "compute", "video", "graphics", "display", "ngx"},
      .allowed_driver_capabilities{"utility", "compute", "video", "graphics", "display", "ngx", "compat32"}};
  bool nvidia_display_nodes = true;
  std::string nvidia_mps_directory;
  std::string nvidia_unmet_requirements = "warn";
  bool nvidia_forward_compatibility = true;
  Strings nvidia_extras{"imex", "imex-creation", "mig-management", "gds", "mofed", "nvswitch", "gdrcopy"};

  VendorSettings amd{.swarm_resources{"DOCKER_RESOURCE_AMD_GPU", "DOCKER_RESOURCE_GPU_COMPUTE"}};

  bool operator==(const Settings&) const = default;
};

}  // namespace accel
