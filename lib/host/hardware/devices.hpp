#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/inventory.hpp"
#include "model/vendor.hpp"

namespace accel {

// What every vendor's discovery does with /dev and /sys. No device is ever opened.

// `path` below `root`, which may be "/".
std::string under(const std::string& root, const std::string& path);

// Empty unless there is a character device at `path` below `device_root`.
std::optional<Node> find_node(const std::string& device_root, const std::string& path);

// Whether this process may open nodes. Discovery leaves it out, since a runtime that runs as root can make
// any node.
Access access_to(const Node& node);
void read_access(std::vector<Node>& nodes);
void read_access(Inventory& inventory);

// Adds a node to a device. If a node that it cannot work without is missing, that is the device's fault.
enum class Need { required, extra };
void add_node(Device& device, const std::string& device_root, const std::string& path, Need need);

// Sets `busy_processes` of each device whose own node some process has open.
void find_processes_with_open_nodes(Inventory& inventory);

// The value on the line that starts with `key` and `separator`, in text such as "Device Minor: 0".
std::string field(std::string_view text, std::string_view key, char separator);

Inventory unusable(const std::string& what, const std::string& remedy);
// For a vendor whose driver shows no device: either the host has no such hardware, or its driver is missing.
Inventory diagnose_absence(const VendorInfo& vendor);

// Whether we ourselves run in LXC, Docker, Podman or Apptainer, where /proc still shows all of the host's
// devices.
bool is_inside_container();

// Empty if the host has none.
std::string find_modprobe();

// Runs the host's modprobe by absolute path and with an empty environment. `name` is a constant of a vendor's
// code, so nothing of a container's reaches it. Whether it worked shows in /proc afterwards.
void load_module(const std::string& name);

}  // namespace accel
