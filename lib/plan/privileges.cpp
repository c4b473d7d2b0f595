#include "plan/privileges.hpp"

#include <fmt/format.h>

namespace accel {
namespace {

// `drop: [ALL]`, with the one capability that Kubernetes' restricted profile lets a pod add back.
bool is_hardened(const Container& container) {
  return !has(container.bounding_capabilities,
              [](const std::string& name) { return name != "CAP_NET_BIND_SERVICE"; });
}

}  // namespace

void plan_privileges(const std::vector<const Vendor*>& vendors, const Container& container, const Host& host,
                     const Settings& settings, Plan& plan) {
  if (is_hardened(container)) return;

  Strings held = container.bounding_capabilities;
  for (const Vendor* vendor : vendors) {
    for (const std::string& name : (settings.*vendor->settings).capabilities) {
      if (contains(held, name)) continue;
      held.push_back(name);
      // A new user namespace starts with every capability.
      if (container.uid_ranges.empty() && contains(host.lacking_capabilities, name)) {
        plan.warnings.push_back(
            fmt::format("{} is left out, because the runtime itself lacks it; give it to the engine, or "
                        "change the setting {}.capabilities",
                        name, vendor->name));
        continue;
      }
      plan.process.capabilities.push_back({name, fmt::format("the setting {}.capabilities", vendor->name)});
    }
  }

  // Engines settle "allowed with CAP_SYS_NICE" before they write the spec, so the capability unblocks
  // nothing.
  if (settings.numa_syscalls && container.has_seccomp_filter) {
    for (const std::string_view call : kNumaSyscalls) {
      if (contains(container.filtered_numa_syscalls, call)) continue;
      plan.syscalls.push_back({std::string(call), "keeps memory near the device"});
    }
  }

  if (settings.raise_memlock && !container.has_memlock_limit) {
    plan.process.memlock = {host.memlock_ceiling, "drivers pin memory; as high as the runtime may set"};
  }
}

}  // namespace accel
