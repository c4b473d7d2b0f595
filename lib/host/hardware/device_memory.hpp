#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/inventory.hpp"

// The kernel's dmem controller, which limits the memory that a cgroup allocates on a GPU.
namespace accel {

// Fills in a whole card's regions and whether they can be limited, and its size if the driver has not told
// it.
void read_memory_regions(Device& device);

// What a cgroup has allocated in those regions. `cgroup` is its directory. Empty if it has no account of
// them.
std::optional<std::uint64_t> read_dmem_use(const Device& device, const std::string& cgroup);

}  // namespace accel
