#include "model/topology.hpp"

#include <fmt/format.h>

#include <array>

namespace accel {

std::size_t common_length(const PciPlace& left, const PciPlace& right) {
  const auto ends = std::mismatch(left.path.begin(), left.path.end(), right.path.begin(), right.path.end());
  return static_cast<std::size_t>(ends.first - left.path.begin());
}

Distance distance_between(const PciPlace& left, const PciPlace& right) {
  const std::size_t common = common_length(left, right);
  // Below a common switch, a device that has no further switch is a downstream port and itself.
  if (common > 1)
    return std::max(left.path.size(), right.path.size()) - common <= 2 ? Distance::pix : Distance::pxb;
  if (common == 1) return Distance::phb;
  const bool are_on_bus = !left.path.empty() && !right.path.empty();
  return are_on_bus && left.numa_node == right.numa_node ? Distance::node : Distance::sys;
}

std::string_view name_of(Distance distance) {
  return std::array{"PIX", "PXB", "PHB", "NODE", "SYS"}.at(static_cast<std::size_t>(distance));
}

CpuSet parse_cpu_list(std::string_view text) {
  CpuSet cpus;
  for (const std::string& range : split(text, ",")) {
    const auto first = parse_number<std::uint16_t>(range.substr(0, range.find('-')));
    const auto last = parse_number<std::uint16_t>(range.substr(range.find('-') + 1));
    if (!first || !last) continue;
    for (unsigned cpu = *first; cpu <= *last; ++cpu) cpus.insert(cpus.end(), cpu);
  }
  return cpus;
}

std::string format_ranges(const std::set<unsigned>& numbers) {
  Strings ranges;
  for (const unsigned first : numbers) {
    if (first > 0 && numbers.contains(first - 1)) continue;
    unsigned last = first;
    while (numbers.contains(last + 1)) ++last;
    ranges.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return join(ranges, ",");
}

}  // namespace accel
