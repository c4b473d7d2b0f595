#pragma once

#include <optional>
#include <vector>

#include "model/container.hpp"
#include "model/plan.hpp"
#include "model/request.hpp"
#include "model/scheduler.hpp"
#include "model/vendor.hpp"

namespace accel {

// One enabled vendor's part of the facts.
struct VendorFacts {
  const VendorInfo* info = nullptr;
  VendorSettings settings;
  Requests requests;
  Allocation allocation;
  Inventory inventory;  // Read only if the container may get one of its devices.

  [[nodiscard]] bool is_requested_or_allocated() const { return requests.deciding || !allocation.empty(); }
};

// `docker run --gpus` names one vendor. On a host that has only another's devices, the request goes to that
// one.
struct GpusFlagRedirect {
  const VendorInfo* from = nullptr;
  const VendorInfo* to = nullptr;
};

// All that is read before the devices are chosen.
struct Facts {
  SettingsFile file;
  Container container;
  Host host;
  std::optional<GpusFlagRedirect> redirect;
  std::optional<KubeletFacts> kubelet;  // For a pod.
  SlurmJob job;
  std::vector<VendorFacts> vendors;
  Rdma rdma;              // Read only if adapters are asked for.
  CpuSet available_cpus;  // Read only if the nearest CPUs are asked for.
};

// The decision for one vendor.
struct Grant {
  enum class Ports { none, if_free, required };
  struct Given {
    Device device;
    Ports ports = Ports::if_free;
  };
  // For a route that runs as the caller.
  struct CallersDevices {
    Strings nodes;  // One for each device that is the caller's.
    std::optional<Problem> why_withheld;
    // No cgroup constrains the job, and it has only some of the devices.
    bool slurm_counts_whole_node = false;
  };

  std::string reason;
  bool gives_driver = false;  // True with any device, and for some vendors' `none`.
  std::vector<Given> given;
  bool names_devices = false;  // The container asked for these, and not for all.
  bool holds_devices = false;  // False for a monitor.
  Environment switches;
  Strings driver_capabilities;
  bool is_for_administrator = false;
  std::vector<Variable> variables;  // The request's, corrected to what was granted.
  CallersDevices caller;
  Problems problems;
};

}  // namespace accel
