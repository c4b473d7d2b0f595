#include "plan/choose/rules.hpp"

namespace accel {
namespace {

// Empty if the container can have `cpus`.
std::string obstacle_to_local_cpus(const Facts& facts, const std::vector<Device>& devices,
                                   const CpuSet& cpus) {
  if (!facts.container.cpus.empty())
    return fmt::format("the engine or scheduler has chosen CPUs {}", excerpt(facts.container.cpus));
  if (has(devices, [](const Device& device) { return !device.place.numa_node; }))
    return "the firmware gives a device no NUMA node";
  if (facts.available_cpus.empty()) return "the container's cgroup has no cpuset controller";
  return cpus.empty() ? "the container's parent cgroup has none of the devices' CPUs" : "";
}

}  // namespace

bool may_want_local_cpus(const Facts& facts) {
  return facts.wishes.local_cpus.value_or(facts.file.settings.numa_default == "local");
}

void choose_cpus(const Facts& facts, Decision& decision) {
  if (!may_want_local_cpus(facts)) return;
  const bool is_asked = facts.wishes.local_cpus.has_value();
  CpuSet cpus;
  std::set<unsigned> nodes;
  for (const Device& device : decision.devices) {
    cpus.merge(parse_cpu_list(device.place.cpus));
    nodes.insert(device.place.numa_node.value_or(0));
  }
  std::erase_if(cpus, [&](unsigned cpu) { return !facts.available_cpus.contains(cpu); });
  const std::string obstacle = obstacle_to_local_cpus(facts, decision.devices, cpus);
  if (obstacle.empty()) {
    decision.cpus = {
        format_ranges(cpus),
        fmt::format("{}: NUMA node {}", is_asked ? "ACCEL_NUMA=local" : "the setting numa.default_request",
                    format_ranges(nodes))};
  } else if (is_asked) {
    decision.problems.push_back(Problem::warning("ACCEL_NUMA=local is ignored: {}", obstacle));
  }
}

}  // namespace accel
