#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.hpp"
#include "base/problem.hpp"

namespace accel {

// What a device plugin told kubelet to give a container. A pod's author can override the variables in the
// spec, and a privileged container's spec lists every node, so only this says what the plugin meant.
struct PluginAnswer {
  Environment variables;
  Strings mount_points;
  Strings node_paths;
  Strings cdi_names;
};

// The part of device-plugins/kubelet_internal_checkpoint that concerns one container.
struct KubeletRecord {
  struct Entry {
    std::string resource;
    Strings ids;
    PluginAnswer answer;
  };
  Strings resources;  // Every one that is registered, or allocated to any pod.
  // One for each resource. Under a resource that we do not know, it shows whose devices that stands for.
  std::vector<PluginAnswer> sample_answers;
  std::vector<Entry> entries;
  std::vector<Entry> reserved;  // Of the pods in kubernetes.reservation_namespaces.
};

struct KubeletFacts {
  std::optional<KubeletRecord> record;
  Problem why_unreadable;                           // If there is no record.
  Strings plugin_sockets;                           // Of DRA drivers and other kubelet plugins.
  Strings socket_directories;                       // Whoever can mount one of these can talk to kubelet.
  std::map<std::string, std::string> marker_files;  // By vendor, for those that a plugin has owned before.
};

// What Slurm's configuration says of one node.
struct SlurmNode {
  bool has_slurm_conf = false;
  bool has_gres_conf = false;
  bool constrains_devices = false;
  std::string autodetect;     // In lower case. Empty if it is off.
  std::size_t gpu_count = 0;  // As slurm.conf declares it. 0 if it does not.
  std::vector<Strings>
      gpu_files;            // For each GPU in gres.conf, in the order that Slurm has without AutoDetect.
  std::string why_unknown;  // Empty unless the files leave that order open.
};

// The Slurm job of the user who starts the container. Outside a job it is empty.
struct SlurmJob {
  bool exists = false;
  bool has_lost_variables = false;    // An engine has dropped them, so only `node` is known.
  Strings granted;                    // Positions among the node's GPUs.
  bool has_devices_per_task = false;  // The step's other tasks on this node have other devices.
  std::map<std::string, Strings, std::less<>> indices;  // Those of VendorInfo::index_variables that are set.
  SlurmNode node;
};

// One vendor's devices in a job that no cgroup constrains.
struct SlurmShare {
  std::map<std::string, std::string> positions;  // By the path of each device's first node.
  // Slurm hands out all of the vendor's devices and counts them first, so its numbers are valid indices.
  bool numbers_are_indices = false;
};

// The processes that srun or mpirun has started together, each with a container of its own.
struct Ranks {
  bool are_several = false;
  bool share_node = false;
};

}  // namespace accel
