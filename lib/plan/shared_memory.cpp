#include "plan/shared_memory.hpp"

#include "base/problem.hpp"
#include "plan/variables.hpp"

namespace accel {
namespace {

constexpr std::string_view kVariable = "ACCEL_SHM_SIZE";

bool is_engine_default(const Container& container) {
  constexpr std::uint64_t kDocker = 65536 * std::uint64_t{1024};
  constexpr std::uint64_t kPodman = 64000 * std::uint64_t{1024};
  const SharedMemory& shm = container.shm;
  // Unless the pod chose it, any other size is what we gave a sibling container.
  if (shm.kind == SharedMemory::Kind::engine_bind && container.pod && !container.pod->chose_shm_size)
    return true;
  return shm.kind != SharedMemory::Kind::foreign && (shm.bytes == kDocker || shm.bytes == kPodman);
}

void plan_size(const Container& container, const Host& host, const Settings& settings, DeviceShare share,
               Plan& plan) {
  const std::string typed(trim(container.env.value(kVariable)));
  const auto asked = parse_size(typed);
  if (!typed.empty() && !asked) throw Error("{}={} is not {}", kVariable, excerpt(typed), kSizeSpellings);
  const std::string request = fmt::format("{}={}", kVariable, excerpt(typed));

  const std::uint64_t memory = std::min(container.memory_limit.value_or(host.memory), host.memory);
  const char* whose = memory < host.memory ? "the memory limit" : "the host's memory";
  const bool is_scaled = !asked && settings.shm_scales_by_devices && share.granted < share.total;
  std::uint64_t wanted = asked.value_or(settings.shm_size).bytes_of(memory);
  if (is_scaled) wanted = wanted / share.total * share.granted;
  if (!settings.grow_shm || !is_engine_default(container)) {
    if (asked && wanted > container.shm.bytes) {
      plan.problems.push_back(Problem::warning("{} is ignored: {}", request,
                                               (settings.grow_shm ? "/dev/shm is not the engine's default one"
                                                                  : "the setting shm.grow is false")));
    }
    return;
  }

  const std::uint64_t ceiling = std::min(memory, settings.shm_maximum.bytes_of(memory));
  const std::uint64_t bytes = std::min(wanted, ceiling);
  const std::string limit = ceiling == memory ? whose : "the setting shm.maximum";
  if (asked && wanted > ceiling) {
    plan.problems.push_back(Problem::warning("{} is cut to {} by {}", request, format_bytes(ceiling), limit));
  }
  if (bytes <= container.shm.bytes) return;

  std::string reason = asked ? request : "the setting shm.size";
  if (!asked && settings.shm_size.is_percentage) {
    reason = fmt::format("{}% of {}", settings.shm_size.amount, whose);
  }
  if (is_scaled) reason += fmt::format(", for {} of {} devices", share.granted, share.total);
  if (wanted > ceiling) reason = "the most that " + limit + " allows";
  plan.shm_bytes = {bytes, reason};
}

// Empty if the container can have them.
std::string obstacle_to_huge_pages(const SharedMemory& shm, const Host& host, const Settings& settings) {
  if (!settings.shm_huge_pages) return "the setting shm.huge_pages is false";
  if (!host.has_transparent_huge_pages) return "this kernel has no transparent huge pages";
  if (shm.kind == SharedMemory::Kind::foreign) return "/dev/shm is not the container's own";
  return shm.has_huge_option ? "/dev/shm has a huge= option of its own" : "";
}

void plan_huge_pages(const Container& container, const Host& host, const Settings& settings, Plan& plan) {
  // A sparse file takes 2 MiB for each page that is touched, which a small container cannot afford.
  constexpr std::uint64_t kLeastBytes = std::uint64_t{4} << 30U;
  const auto asked = read_yes_or_no(container.env, "ACCEL_SHM_HUGE_PAGES");
  if (!asked.value_or(plan.shm_bytes && plan.shm_bytes->value >= kLeastBytes)) return;
  const std::string obstacle = obstacle_to_huge_pages(container.shm, host, settings);
  if (obstacle.empty()) {
    plan.shm_huge_pages = {true,
                           asked ? "ACCEL_SHM_HUGE_PAGES=yes" : "speeds up data loaders; on from 4 GiB"};
  } else if (asked) {
    plan.problems.push_back(Problem::warning("ACCEL_SHM_HUGE_PAGES=yes is ignored: {}", obstacle));
  }
}

}  // namespace

void plan_shared_memory(const Container& container, const Host& host, const Settings& settings,
                        DeviceShare share, Plan& plan) {
  plan_size(container, host, settings, share, plan);
  plan_huge_pages(container, host, settings, plan);
}

}  // namespace accel
