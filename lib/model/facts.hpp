#pragma once

#include <optional>
#include <vector>

#include "model/container.hpp"
#include "model/plan.hpp"
#include "model/request.hpp"
#include "model/route.hpp"
#include "model/scheduler.hpp"
#include "model/vendor.hpp"
#include "model/wishes.hpp"

namespace accel {

// A device as it was when a CDI file was written.
struct CdiDevice {
  DeviceNumber number;  // Of its first node.
  std::string index;
  std::string id;  // Its key, if it has no id.
};

// `docker run --gpus` as it was typed, which the spec does not show.
struct GpusFlag {
  std::int64_t count = 0;  // -1 is all.
  bool names_devices = false;
  Strings capabilities;
};

// Who is asking, and what has been chosen already. The route states this, and no variable changes it.
struct Asker {
  enum class Who {
    image,          // The wishes may be the image's, or a pod author's.
    local_user,     // They are the user's own, and the container gets no more than the user can open.
    administrator,  // The container could take any device without our help.
  };
  Who who = Who::image;
  bool chose_by_cdi = false;           // The engine has added devices from a CDI file.
  Strings cdi_vendors;                 // Those for which the file was ours.
  std::vector<CdiDevice> cdi_devices;  // What those files took each device to be.
  bool is_build_step = false;          // BuildKit runs it.
  // `docker run --gpus`, or a call of the same vendor's command. Both name that vendor whatever the host has.
  bool chose_by_flag = false;
  std::optional<GpusFlag> gpus_flag;
  std::optional<std::uint32_t> user;  // Who starts the container, if that is known.
  std::string runtime_vendor;         // The one under whose runtime name we were started.
  Strings vendors_named_by_flag;      // As with Apptainer's --nv.
  SlurmJob job;
  Ranks ranks;
};

// One container's start, as its route describes it.
struct Start {
  Route route;
  Container container;
  Wishes wishes;
  Asker asker;
};

// One enabled vendor's part of the facts.
struct VendorFacts {
  const VendorInfo* info = nullptr;
  VendorSettings settings;
  Admitted admitted;
  Allocation allocation;
  std::vector<DeviceNumber> passed_nodes;  // The user's own `--device`.
  Inventory inventory;                     // Read only if the container may get one of its devices.

  [[nodiscard]] bool is_requested_or_allocated() const { return admitted.request || !allocation.empty(); }
  [[nodiscard]] bool is_involved() const { return is_requested_or_allocated() || !passed_nodes.empty(); }
  [[nodiscard]] bool leaves_choice_to_us() const {
    return asks_for_free() || (admitted.request && admitted.request->kind == Request::Kind::count);
  }
  [[nodiscard]] bool asks_for_free() const {
    return admitted.request && admitted.request->kind == Request::Kind::free;
  }
};

// On a host that has only another vendor's devices, `docker run --gpus` selects those.
struct GpusFlagRedirect {
  const VendorInfo* from = nullptr;
  const VendorInfo* to = nullptr;
};

// An enabled vendor that the host has hardware of.
struct Presence {
  const VendorInfo* vendor = nullptr;
  bool works = false;
  bool has_card = false;  // As opposed to an integrated GPU or a display adapter.
  Strings indices;
};

// All that is read before the devices are chosen. The devices' holders come last, under the records' lock.
struct Facts : Start {
  SettingsFile file;
  Host host;
  std::optional<GpusFlagRedirect> redirect;
  std::vector<Presence> present;        // Read only for the neutral variable.
  std::optional<KubeletFacts> kubelet;  // For a pod.
  std::vector<VendorFacts> vendors;
  Rdma rdma;              // Read only if adapters are asked for.
  CpuSet available_cpus;  // Read only if the nearest CPUs are asked for.
};

// The decision for one vendor. It is all that the vendor's code learns of the container's wishes.
struct Grant {
  enum class Ports { none, left_to_holder, if_free, required };
  struct Given {
    Device device;
    Ports ports = Ports::if_free;
  };
  // A switch that is on, well formed and allowed.
  struct Extra {
    std::string_view name;
    Strings values;
    std::string source;
    bool may_create_nodes = false;
    // Some releases of a device plugin turn every switch on for every pod, whatever the node has.
    bool is_set_by_device_plugin = false;
  };
  // For a route that runs as the caller, and for a Slurm job.
  struct CallersDevices {
    Strings nodes;  // One for each device that is the caller's.
    std::optional<Problem> why_withheld;
    std::optional<SlurmShare> slurm;
  };

  std::string reason;
  bool gives_driver = false;  // True with any device, and for some vendors' `none`.
  std::vector<Given> given;
  std::vector<Device> passed;       // By `--device`. The container holds them, and we add nothing.
  std::vector<Node> removed_nodes;  // The engine listed them, but the container does not get them.
  bool names_devices = false;       // The container asked for these, and not for all.
  bool holds_devices = false;       // False for a monitor.
  bool reserves_devices = false;
  bool shares_by_memory = false;                     // It reserves only as much of a device as its limit.
  std::map<std::string, MemoryLimit> memory_limits;  // By Device::key.
  bool must_compute = false;                         // A driver that cannot compute stops the container.
  bool may_fail = false;  // Only the settings asked, so a failure must not stop the container.
  std::vector<Extra> extras;
  Strings driver_capabilities;
  Requirements requirements;
  std::vector<Variable> variables;  // The request's, corrected to what was granted.
  CallersDevices caller;
  Problems problems;
};

// Every "yes" and "no" to a container's wishes.
struct Decision {
  std::vector<Grant> grants;    // One for each of Facts::vendors.
  std::vector<Device> devices;  // Those of all the grants.
  std::vector<Node> adapter_nodes;
  std::optional<Reasoned<std::uint64_t>> shm_bytes;
  std::optional<ShmRule> shm_rule;  // Empty if the size is not ours to choose.
  std::optional<Reasoned<bool>> shm_huge_pages;
  std::optional<Reasoned<std::string>> cpus;
  std::vector<Variable> variables;
  Problems problems;
};

}  // namespace accel
