#pragma once

#include <optional>
#include <set>

#include "base/text.hpp"

namespace accel {

// Where a device is on the PCI bus.
struct PciPlace {
  // From the host bridge down to the device. Each switch adds two parts. Empty if it is not on the bus.
  Strings path;
  std::optional<unsigned> numa_node;
  std::string cpus;  // Those of its NUMA node, as in "0-23,48-71".
};

// The classes of `nvidia-smi topo -m`, nearest first.
enum class Distance { pix, pxb, phb, node, sys };

std::size_t common_length(const PciPlace& left, const PciPlace& right);
Distance distance_between(const PciPlace& left, const PciPlace& right);
std::string_view name_of(Distance distance);

using CpuSet = std::set<unsigned>;

// From the kernel's form, "0-3,8". Whatever is malformed, or above 65535, is left out.
CpuSet parse_cpu_list(std::string_view text);
// In that same form.
std::string format_ranges(const std::set<unsigned>& numbers);

}  // namespace accel
