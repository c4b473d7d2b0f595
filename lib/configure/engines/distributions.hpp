#pragma once

#include <string>
#include <string_view>

#include "configure/engines/engine.hpp"

namespace accel::configure {

// How a Kubernetes distribution sets up its nodes. `configure`, `doctor` and the cluster installer all read
// this.
struct Distribution {
  // When the node rewrites its engine's configuration, and so where a registration lasts.
  enum class ConfigLifetime {
    its_file,        // Nothing rewrites `config_file`, or the files that it imports.
    templates,       // `config_file` is written at each start, from a template beside it.
    drop_in_folder,  // `config_file` is written at each start, and containerd.d/ beside it is watched.
    boot_command,    // `config_file` is written at each boot, so containerd's unit must register us again.
    installer,  // All of /etc is lost at each boot, and only the cluster installer's pod can bring it back.
  };

  std::string_view name;
  std::string_view signs;  // Any of these paths, or this line of /etc/os-release, shows a node of it.
  std::string_view engine = "containerd";
  std::string_view config_file = "/etc/containerd/config.toml";
  std::string_view config_suffix;  // With this or `config_heading`, a file in another place is recognised.
  std::string_view config_heading;
  ConfigLifetime config_lifetime = ConfigLifetime::its_file;
  std::string_view unit = "containerd";  // A pattern, if servers and workers differ.
  std::string_view socket = "/run/containerd/containerd.sock";
  std::string_view runc_directory;  // If runc is on the engine's PATH alone.
  std::string_view kubelet_directory = "/var/lib/kubelet";
  std::string_view program_directory = "/opt/accel-container-toolkit/bin";  // Writable, and not noexec.
  std::string_view how_to_install_instead;  // For a node that no command can change.
};

// The one that the options name, or else the owner of their file, or else this node's. With no engine in the
// options, it may be CRI-O's.
const Distribution& find_distribution(const Options& options);

void refuse_unchangeable(const Distribution& distribution);

// What a distribution needs besides the entries in its engine's files.

// With the flags that the node's boot command has, so that a run without them keeps the default runtime.
Options with_boot_flags(const Distribution& distribution, Options options);

void add_node_changes(const Distribution& distribution, const Options& options, const std::string& program,
                      Proposal& proposal);

// Empty if the distribution keeps device-plugins/ where kubelet usually does.
std::string unusual_kubelet_directory(const Distribution& distribution);

}  // namespace accel::configure
