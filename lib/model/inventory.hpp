#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/problem.hpp"
#include "base/text.hpp"
#include "model/topology.hpp"

namespace accel {

struct DeviceNumber {
  std::uint32_t major = 0;
  std::uint32_t minor = 0;
  auto operator<=>(const DeviceNumber&) const = default;
};

// Whether this process could open a node.
enum class Access { allowed, denied_by_cgroup, denied_by_mode };

// The mode of a container's own nodes.
inline constexpr std::uint32_t kAnyUser = 0666;

// A character device.
struct Node {
  std::string path;  // In the container. Drivers match nodes to sysfs by name, so it is the host's name.
  DeviceNumber number;
  std::string host_path;  // Empty for a node that the driver serves but nobody has made yet.
  std::uint32_t host_mode = 0;
  std::uint32_t host_uid = 0;
  std::uint32_t host_gid = 0;
  Access access = Access::allowed;  // Only read_access finds out the real answer.
  bool is_extra = false;            // The device works without this node.
  bool is_on_volume = false;        // The user has mounted it, so it needs only its cgroup rule.
  std::string reason;
  std::string owner;               // The device that it belongs to, as in "Gaudi 3". Empty for a shared node.
  std::string_view how_to_create;  // If there is no `host_path`.
  std::string driver;              // Of a node in /dev/dri that a spec lists.

  // Whether the host's mode gives them as much as it gives the owner.
  [[nodiscard]] bool is_open_to_group() const;
  [[nodiscard]] bool is_open_to_all() const;
};

// A container that has a device.
struct Holder {
  std::string id;
  std::string name;       // The engine's or the pod's. Empty if unknown.
  bool named_it = false;  // It asked for this device, and not for all.
  bool has_reserved_it = false;
  std::uint64_t memory = 0;  // Its limit on the device. 0 if it has none.
  bool shares_by_memory = false;
  std::optional<std::uint32_t> user;
  bool is_rootless = false;  // Its own user wrote the record.

  // For messages, as in "train (3f2a9c81d0b4)".
  [[nodiscard]] std::string text() const;
};

// What a request can select: a card, a partition or a MIG slice.
struct Device {
  // Only an accelerator is meant for jobs. `free:N` takes the others only on a host without one, and `all`
  // does the same with a display adapter.
  enum class Kind { accelerator, integrated, display };

  std::string index;
  Strings ids;  // Every spelling of its id, the usual one first.
  std::string model;
  bool model_is_chip = false;  // The driver tells only the chip, and not the product.
  std::string pci_address;
  std::string module_id;
  std::string partition;            // Empty for a whole card.
  bool can_be_partitioned = false;  // Its first partition then has the node of the whole card.
  bool is_slice = false;            // Part of another device, whose PCI address and nodes it repeats.
  bool has_index = true;      // False for a slice whose place is unknown. Its `index` is then only for show.
  std::string steering_name;  // What the vendor's libraries call it where every device is visible.
  Strings cdi_names;          // What the vendor's own CDI files call it, besides its index.
  std::vector<Node> nodes;    // The first is the one that only this device has.
  std::optional<Problem> fault;     // Why it cannot be used. It keeps its index.
  std::optional<Problem> withheld;  // Why it is not the caller's.
  bool is_excluded = false;         // By the administrator. It is then withheld too.
  Strings groups;                   // The vendor's sets of devices that work best together, widest first.
  Kind kind = Kind::accelerator;

  // These are read only where the choice depends on them.
  PciPlace place;
  std::vector<Holder> holders;  // Some of the other containers that have it.
  bool is_held_by_us = false;   // An earlier run of the hook gave it to this same container.
  std::uint64_t memory = 0;     // In bytes. 0 if the driver does not tell.
  Strings memory_regions;       // Those of the kernel's dmem controller.
  std::string_view why_no_limit = "its driver has no way to limit memory";  // Empty if it has.
  bool is_kept_for_names = false;                                           // By the administrator.
  bool was_ours = false;          // The container had it when it last ran.
  bool has_ports_in_use = false;  // Some container has its network ports.
  Strings busy_processes;         // The ids of the processes that compute on it.
  std::string why_unfit;          // It cannot compute now, or its driver failed to say whether it is busy.
  Strings linked_to;              // The PCI addresses of the GPUs that it has an NVLink or XGMI link to.

  // The same as long as the driver stays loaded, and fit for a file name.
  [[nodiscard]] std::string key() const;
  // With the key that the same node has in the other partition mode, if any.
  [[nodiscard]] Strings keys() const;
  // The sum of its holders' limits.
  [[nodiscard]] std::uint64_t reserved_memory() const;
};

// One vendor's part of the host.
struct Inventory {
  enum class State { no_hardware, unusable, ready };
  State state = State::no_hardware;
  std::optional<Problem> fault;  // Set with `unusable`.
  std::string driver_version;
  std::vector<Device> devices;
  std::vector<Node> control_nodes;  // Shared by all of the devices.
  std::string module_to_load;       // A kernel module that jobs need, and that the settings let us load.
  bool tells_processes = true;      // Whether the driver shows which processes compute.
  bool is_indivisible = false;      // One node serves every GPU, so a request for any gets all.
  Problems problems;
};

// Whether it is a GPU that is cut into slices, and so cannot compute as a whole.
bool is_sliced(const Device& device, const std::vector<Device>& all);

// Whether the host has an accelerator in service, beside any display adapter or integrated GPU.
bool has_accelerator(const std::vector<Device>& all);

// An InfiniBand or RoCE adapter.
struct RdmaAdapter {
  std::string name;
  std::string pci_address;
  PciPlace place;
  bool is_active = false;
  bool is_in_hosts_network = true;
  std::optional<Node> node;
  bool is_ethernet = false;  // Of its active port.
};

struct Rdma {
  std::vector<RdmaAdapter> adapters;
  std::optional<Node> connection_manager;
  bool is_exclusive = false;  // Each adapter works in one network namespace only.
};

// Returns a PCI address in the form "0000:4d:00.0". The domain may be absent, or of any width.
std::optional<std::string> canonical_pci_address(std::string_view text);

}  // namespace accel
