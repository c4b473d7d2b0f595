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

// The Slurm job of the user who starts the container. Outside a job it is empty.
struct SlurmJob {
  bool exists = false;
  Strings granted;                                      // Positions in `gpu_files`.
  std::map<std::string, Strings, std::less<>> indices;  // The job's values of VendorInfo::index_variables.
  bool has_gres_conf = false;
  std::string autodetect;          // This node's AutoDetect, in lower case.
  std::vector<Strings> gpu_files;  // For each of this node's GPUs in gres.conf, in Slurm's order.
};

}  // namespace accel
