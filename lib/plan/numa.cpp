#include "plan/numa.hpp"

#include "plan/variables.hpp"

namespace accel {
namespace {

constexpr std::string_view kNumaVariable = "ACCEL_NUMA";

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

bool may_want_local_cpus(const Container& container, const Settings& settings) {
  const std::string typed = lower(bare_value(container.env, kNumaVariable));
  return (typed.empty() ? settings.numa_default : typed) == "local";
}

void plan_local_cpus(const Facts& facts, Plan& plan) {
  const std::string typed = bare_value(facts.container.env, kNumaVariable);
  if (!contains(Strings{"", "local", "none"}, lower(typed))) {
    throw Error("{}={} is not a value that we know", kNumaVariable, excerpt(typed))
        .with_remedy("use local or none");
  }
  if (!may_want_local_cpus(facts.container, facts.file.settings)) return;
  CpuSet cpus;
  std::set<unsigned> nodes;
  for (const Device& device : plan.devices) {
    cpus.merge(parse_cpu_list(device.place.cpus));
    nodes.insert(device.place.numa_node.value_or(0));
  }
  std::erase_if(cpus, [&](unsigned cpu) { return !facts.available_cpus.contains(cpu); });
  const std::string obstacle = obstacle_to_local_cpus(facts, plan.devices, cpus);
  if (obstacle.empty()) {
    plan.cpus = {format_ranges(cpus),
                 fmt::format("{}: NUMA node {}",
                             typed.empty() ? "the setting numa.default_request" : "ACCEL_NUMA=local",
                             format_ranges(nodes))};
  } else if (!typed.empty()) {
    plan.problems.push_back(Problem::warning("{}=local is ignored: {}", kNumaVariable, obstacle));
  }
}

}  // namespace accel
