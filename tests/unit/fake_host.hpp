#pragma once

#include <gmock/gmock.h>

#include "app/vendors.hpp"
#include "host/settings/file.hpp"
#include "plan/choose/choose.hpp"
#include "plan/make_plan.hpp"
#include "plan/request.hpp"

namespace accel {
inline std::ostream& operator<<(std::ostream& out, const Problem& problem) { return out << problem.text(); }
}  // namespace accel

// The real `choose` and `make_plan`, on a host that is made up in memory.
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
  Container container{
      .has_spec = true,
      .bounding_capabilities =
          split("CAP_CHOWN CAP_DAC_OVERRIDE CAP_FOWNER CAP_FSETID CAP_KILL CAP_NET_BIND_SERVICE CAP_SETGID "
                "CAP_SETPCAP CAP_SETUID CAP_SETFCAP CAP_SYS_CHROOT CAP_AUDIT_WRITE CAP_MKNOD CAP_NET_RAW",
                " "),
      .syscalls{.allowed{kUsualSyscalls.begin(), kUsualSyscalls.end()}},
      .shm{.kind = SharedMemory::Kind::own_tmpfs, .bytes = 64 * kMiB}};
  Host host{.memory = 64 * kGiB, .memlock_ceiling = 8 * kMiB};
  Settings settings = default_settings(vendors());
  Problems settings_errors;
  Route route = kSpecRoute;
  Asker asker;
  std::optional<GpusFlagRedirect> redirect;
  std::optional<KubeletFacts> kubelet;
  Inventory inventory = fake::inventory();
  std::optional<Allocation> allocation;  // In place of the one that the other facts give.
  Needs needs;

  [[nodiscard]] VendorSettings& vendor_settings() { return settings.vendors.at(vendor); }

  [[nodiscard]] Plan plan(const Strings& variables = {}) const {
    const Wishes wishes = read_wishes({{variables}, {}, container.volumes}, settings, infos_of());
    Facts facts{{route, container, wishes, asker},
                {.settings = settings, .errors = settings_errors},
                host,
                redirect,
                {},
                kubelet};
    facts.vendors = admit(facts, infos_of());
    std::erase_if(facts.vendors, [&](const VendorFacts& other) { return other.info->name != vendor; });
    facts.vendors[0].inventory = inventory;
    if (allocation) facts.vendors[0].allocation = *allocation;
    return make_plan(facts, choose(facts), {needs});
  }

  [[nodiscard]] Strings warnings(const Strings& variables) const {
    return texts_of(plan(variables).problems);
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
    } catch (const Error& refused) {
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
