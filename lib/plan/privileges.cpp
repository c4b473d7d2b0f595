#include <fmt/format.h>

#include "plan/make_plan.hpp"

namespace accel {
namespace {

// `drop: [ALL]`, with the one capability that Kubernetes' restricted profile lets a pod add back.
bool is_hardened(const Container& container) {
  return !has(container.bounding_capabilities,
              [](const std::string& name) { return name != "CAP_NET_BIND_SERVICE"; });
}

// A spec shows only the result of --cap-drop. CRI-O's default is the first 9 of these, Podman's the first 11,
// and Docker's and containerd's all of them.
bool has_dropped_any(const Container& container) {
  const Strings usual{"CAP_CHOWN",  "CAP_DAC_OVERRIDE",     "CAP_FOWNER",     "CAP_FSETID",
                      "CAP_KILL",   "CAP_NET_BIND_SERVICE", "CAP_SETGID",     "CAP_SETPCAP",
                      "CAP_SETUID", "CAP_SETFCAP",          "CAP_SYS_CHROOT", "CAP_AUDIT_WRITE",
                      "CAP_MKNOD",  "CAP_NET_RAW"};
  auto end = usual.end();
  if (container.engine == Container::Engine::crio) end = usual.begin() + 9;
  if (container.engine == Container::Engine::podman) end = usual.begin() + 11;
  return std::any_of(usual.begin(), end, [&](const std::string& name) {
    return !contains(container.bounding_capabilities, name);
  });
}

void plan_capabilities(const std::vector<const VendorFacts*>& vendors, const Facts& facts, Plan& plan) {
  const Container& container = facts.container;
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
}

// An engine allows the NUMA calls only if it gives CAP_SYS_NICE itself. Adding the capability later does not
// change its filter.
void plan_syscalls(const SyscallFilter& filter, const Settings& settings, Plan& plan) {
  if (has(kUsualSyscalls, [&](std::string_view call) { return !contains(filter.allowed, call); })) return;
  const auto allow = [&](const auto& calls, const char* reason) {
    for (const std::string_view call : calls) {
      if (!contains(filter.named, call)) plan.syscalls.push_back({std::string(call), reason});
    }
  };
  if (settings.numa_syscalls) allow(kNumaSyscalls, "keeps memory near the device");
  if (contains(filter.allowed, "ptrace")) allow(kSingleCopySyscalls, "MPI copies between ranks with it");
}

}  // namespace

void plan_privileges(const std::vector<const VendorFacts*>& vendors, const Facts& facts, Plan& plan) {
  const Container& container = facts.container;
  const Settings& settings = facts.file.settings;
  if (is_hardened(container)) return;
  if (!has_dropped_any(container)) plan_capabilities(vendors, facts, plan);
  plan_syscalls(container.syscalls, settings, plan);
  // In a user namespace runc may fail to set even the limit that the container would inherit. The hook cannot
  // go by its own limit, because runc lifts that for eBPF after it has started the container's process.
  const bool is_hook_alone = facts.route.changes_host && !facts.route.sets_privileges;
  if (settings.raise_memlock && !container.memlock_limit &&
      (is_hook_alone || facts.host.memlock_ceiling > facts.host.own_memlock))
    plan.process.memlock = {facts.host.memlock_ceiling, "drivers pin memory; as high as the runtime may set"};
}

void warn_of_little_memlock(const Facts& facts, Plan& plan) {
  const Container& container = facts.container;
  const bool may_lock_all = contains(container.bounding_capabilities, "CAP_IPC_LOCK") && container.uid == 0 &&
                            !container.has_user_namespace && !facts.host.is_rootless;
  const std::uint64_t limit = plan.process.memlock ? plan.process.memlock->value
                                                   : container.memlock_limit.value_or(facts.host.own_memlock);
  // Ranks get their adapters unasked, and have the same limit outside the container.
  const bool is_unasked = facts.asker.who == Asker::Who::local_user && !facts.wishes.adapters;
  if (!plan.has_adapters || is_unasked || may_lock_all || limit >= kAmpleMemlock) return;
  plan.problems.push_back(
      Problem::warning("the container can lock only {} of memory, so RDMA cannot register large buffers",
                       format_bytes(limit))
          .with_remedy("pass --ulimit memlock=-1, and raise the engine's own limit if that fails"));
}

}  // namespace accel
