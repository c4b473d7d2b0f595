#include <fmt/format.h>

#include "plan/make_plan.hpp"

namespace accel {
namespace {

// `drop: [ALL]`, with the one capability that Kubernetes' restricted profile lets a pod add back.
bool is_hardened(const Container& container) {
  return !has(container.bounding_capabilities,
              [](const std::string& name) { return name != "CAP_NET_BIND_SERVICE"; });
}

}  // namespace

void plan_privileges(const std::vector<const VendorFacts*>& vendors, const Facts& facts, Plan& plan) {
  const Container& container = facts.container;
  const Settings& settings = facts.file.settings;
  if (is_hardened(container)) return;

  Strings held = container.bounding_capabilities;
  for (const VendorFacts* vendor : vendors) {
    for (const std::string& name : vendor->settings.capabilities) {
      if (contains(held, name)) continue;
      held.push_back(name);
      // A new user namespace starts with every capability.
      if (!container.has_user_namespace && contains(facts.host.lacking_capabilities, name)) {
        plan.problems.push_back(
            Problem::warning("{} is left out, because accel-container-runtime itself lacks it", name)
                .with_remedy("give it to the engine, or change the setting {}.capabilities",
                             vendor->info->name));
        continue;
      }
      plan.process.capabilities.push_back(
          {name, fmt::format("the setting {}.capabilities", vendor->info->name)});
    }
  }

  // An engine allows these calls only if it gives CAP_SYS_NICE itself. Adding the capability later does not
  // change its filter.
  if (settings.numa_syscalls && container.has_seccomp_filter) {
    for (const std::string_view call : kNumaSyscalls) {
      if (contains(container.filtered_numa_syscalls, call)) continue;
      plan.syscalls.push_back({std::string(call), "keeps memory near the device"});
    }
  }

  if (settings.raise_memlock && !container.memlock_limit) {
    plan.process.memlock = {facts.host.memlock_ceiling, "drivers pin memory; as high as the runtime may set"};
  }
}

void warn_of_little_memlock(const Facts& facts, Plan& plan) {
  const Container& container = facts.container;
  const bool may_lock_all = contains(container.bounding_capabilities, "CAP_IPC_LOCK") && container.uid == 0 &&
                            !container.has_user_namespace && !facts.host.is_rootless;
  const std::uint64_t limit = plan.process.memlock ? plan.process.memlock->value
                                                   : container.memlock_limit.value_or(facts.host.own_memlock);
  if (!plan.has_adapters || may_lock_all || limit >= kAmpleMemlock) return;
  plan.problems.push_back(
      Problem::warning("the container can lock only {} of memory, so RDMA cannot register large buffers",
                       format_bytes(limit))
          .with_remedy("pass --ulimit memlock=-1, and raise the engine's own limit if that fails"));
}

}  // namespace accel
