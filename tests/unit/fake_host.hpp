#pragma once

#include <gmock/gmock.h>

#include "app/vendors.hpp"
#include "model/refusal.hpp"
#include "plan/finish.hpp"
#include "plan/grant.hpp"
#include "plan/request.hpp"

// The pure part of planning, on an inventory that is made up in memory.
namespace accel::fake {

inline constexpr std::uint64_t kMiB = std::uint64_t{1} << 20U;
inline constexpr std::uint64_t kGiB = std::uint64_t{1} << 30U;

inline Node node(const std::string& path, std::uint32_t minor) {
  return {.path = path, .number{240, minor}, .host_path = path, .host_mode = 0666};
}

// Card N has /dev/cardN, the id GPU-aN, PCI bus 1N and module 7 - N.
inline Inventory inventory(std::uint32_t count = 8) {
  Inventory made{.state = Inventory::State::ready, .control_nodes{node("/dev/control", 255)}};
  for (std::uint32_t n = 0; n < count; ++n) {
    const std::string index = std::to_string(n);
    made.devices.push_back({.index = index,
                            .ids{"GPU-a" + index},
                            .pci_address = fmt::format("0000:{:02x}:00.0", 16 + n),
                            .module_id = std::to_string(count - 1 - n),
                            .nodes{node("/dev/card" + index, n)}});
  }
  return made;
}

struct Scene {
  std::string vendor = "gaudi";
  Container container{.bounding_capabilities{"CAP_CHOWN"},
                      .has_seccomp_filter = true,
                      .shm{.kind = SharedMemory::Kind::own_tmpfs, .bytes = 64 * kMiB}};
  Host host{.memory = 64 * kGiB, .memlock_ceiling = 8 * kMiB};
  Settings settings;
  Inventory inventory = fake::inventory();
  Allocation allocation;
  Plan needs;  // Stands for what the vendor adds.

  [[nodiscard]] Plan plan(const Strings& variables = {}) const {
    const Vendor& chosen = vendor_named(vendor);
    Container asking = container;
    append(asking.env.entries, variables);
    Plan made = needs;
    const auto request = read_request(chosen, settings.*chosen.settings, asking, made.warnings);
    const Grant grant =
        grant_devices({chosen, settings.*chosen.settings, asking, request, allocation}, inventory, made);
    finish_plan(grant.shares.empty() ? std::vector<const Vendor*>{} : std::vector{&chosen}, asking, host,
                settings, made);
    return made;
  }

  // The granted cards' indices, such as "0,2".
  [[nodiscard]] std::string cards(const Strings& variables) const {
    Strings indices;
    for (const Node& granted : plan(variables).nodes) {
      if (const auto index = number_after("/dev/card", granted.path))
        indices.push_back(std::to_string(*index));
    }
    return join(indices, ",");
  }

  [[nodiscard]] std::string refusal(const Strings& variables) const {
    try {
      return "granted " + cards(variables);
    } catch (const Refusal& refused) {
      return refused.what();
    }
  }
};

inline std::string variable(const Plan& plan, const std::string& name) {
  for (const Variable& set : plan.process.variables) {
    if (set.name == name) return set.value;
  }
  return "(unset)";
}

}  // namespace accel::fake
