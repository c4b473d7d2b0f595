#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/size.hpp"
#include "model/inventory.hpp"
#include "model/steps.hpp"

namespace accel {

struct Variable {
  std::string name;
  std::string value;
  std::string reason;
  bool is_informative = false;  // No job depends on it.
  bool is_default = false;      // A value of the container's own stays.
};

template <typename Value>
struct Reasoned {
  Value value{};
  std::string reason;
};

// What the first process and every `exec` process get.
struct ProcessEdits {
  std::vector<Variable> variables;
  std::vector<Reasoned<std::string>> capabilities;
  std::vector<Reasoned<std::uint32_t>> groups;
  std::optional<Reasoned<std::uint64_t>> memlock;
};

// What one vendor's devices need besides their own nodes and the control nodes.
struct Needs {
  std::vector<Node> nodes;
  std::vector<Mount> mounts;
  std::vector<Variable> variables;
  Steps steps;
  Problems problems;
};

// How the size of /dev/shm follows from the memory that the container may use.
struct ShmRule {
  Size size;
  Size maximum;
  // The size is scaled by the container's share of the host's devices.
  std::uint64_t granted = 1;
  std::uint64_t total = 1;

  [[nodiscard]] std::uint64_t wanted(std::uint64_t memory) const {
    return size.bytes_of(memory) / total * granted;
  }
  [[nodiscard]] std::uint64_t ceiling(std::uint64_t memory) const {
    return std::min(memory, maximum.bytes_of(memory));
  }
};

// Everything that a container gets. An OCI spec can express all of it except `steps`.
struct Plan {
  std::vector<Device> devices;
  std::vector<Node> nodes;
  std::vector<Node> removed_nodes;  // From the spec.
  bool nodes_are_bound = false;     // The host's own nodes, with the host's permissions.
  bool is_rootless = false;
  bool has_adapters = false;  // For RDMA.
  std::vector<Mount> mounts;
  ProcessEdits process;
  std::vector<Reasoned<std::string>> syscalls;
  std::optional<Reasoned<std::uint64_t>> shm_bytes;
  std::optional<ShmRule> shm_rule;               // Empty if the size is not ours to choose.
  std::optional<Reasoned<bool>> shm_huge_pages;  // Set only to turn them on.
  std::optional<Reasoned<std::string>> cpus;
  // A plan that gives anything removes the vendors' hooks. With this, one that gives nothing does too.
  bool removes_hooks = false;
  bool is_left_to_hook = false;  // The route cannot reserve devices, so the hook plans later.
  Steps steps;
  Problems problems;  // None of them stops the container.

  void set_variable(const Variable& variable) {
    std::erase_if(process.variables, [&](const Variable& old) { return old.name == variable.name; });
    process.variables.push_back(variable);
  }

  [[nodiscard]] std::vector<DeviceNumber> device_numbers() const {
    std::vector<DeviceNumber> numbers;
    for (const Node& node : nodes) numbers.push_back(node.number);
    return numbers;
  }

  [[nodiscard]] bool gives_devices_or_files() const {
    return !nodes.empty() || !mounts.empty() || !steps.empty() || shm_bytes || shm_huge_pages;
  }

  [[nodiscard]] bool empty() const {
    return nodes.empty() && mounts.empty() && process.variables.empty() && process.capabilities.empty() &&
           syscalls.empty() && !process.memlock && !shm_bytes && !shm_huge_pages && !cpus && steps.empty() &&
           !removes_hooks;
  }
};

// ACCEL_WARNINGS, cut to a length that a program can be started with.
Variable warnings_variable(const Problems& warnings);

}  // namespace accel
