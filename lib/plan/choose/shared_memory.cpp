#include "plan/choose/rules.hpp"

namespace accel {
namespace {

// How many of the host's devices the container gets.
struct DeviceShare {
  std::size_t granted = 0;
  std::size_t total = 0;
};

DeviceShare share_of(const Facts& facts, const Decision& decision) {
  const auto count = [](const std::vector<Device>& devices) {
    return static_cast<std::size_t>(std::count_if(
        devices.begin(), devices.end(), [&](const Device& device) { return !is_sliced(device, devices); }));
  };
  DeviceShare share{.granted = count(decision.devices)};
  for (std::size_t i = 0; i < facts.vendors.size(); ++i) {
    if (!decision.grants[i].given.empty()) share.total += count(facts.vendors[i].inventory.devices);
  }
  return share;
}

bool is_engine_default(const Container& container) {
  constexpr std::uint64_t kDocker = 65536 * std::uint64_t{1024};
  constexpr std::uint64_t kPodman = 64000 * std::uint64_t{1024};
  const SharedMemory& shm = container.shm;
  // Unless the pod chose it, any other size is what we gave a sibling container.
  if (shm.kind == SharedMemory::Kind::engine_bind && container.pod && !container.pod->chose_shm_size)
    return true;
  return shm.kind != SharedMemory::Kind::foreign && (shm.bytes == kDocker || shm.bytes == kPodman);
}

void choose_size(const Facts& facts, Decision& decision) {
  const Container& container = facts.container;
  const Host& host = facts.host;
  const Settings& settings = facts.file.settings;
  const std::optional<Wish<Size>>& asked = facts.wishes.shm_size;
  const std::string request = asked ? asked->source : "";
  const DeviceShare share = settings.shm_scales_by_devices ? share_of(facts, decision) : DeviceShare{};

  const std::uint64_t memory = std::min(container.memory_limit.value_or(host.memory), host.memory);
  const char* whose = memory < host.memory ? "the memory limit" : "the host's memory";
  const bool is_scaled = !asked && share.granted < share.total;
  const ShmRule rule{asked ? asked->value : settings.shm_size, settings.shm_maximum,
                     is_scaled ? share.granted : 1, is_scaled ? share.total : 1};
  const std::uint64_t wanted = rule.wanted(memory);
  if (!settings.grow_shm ||
      (asked ? container.shm.kind == SharedMemory::Kind::foreign : !is_engine_default(container))) {
    if (asked && wanted > container.shm.bytes) {
      decision.problems.push_back(Problem::warning(
          "{} is ignored: {}", request,
          (settings.grow_shm ? "/dev/shm is not the container's own" : "the setting shm.grow is false")));
    }
    return;
  }

  decision.shm_rule = rule;
  const std::uint64_t ceiling = rule.ceiling(memory);
  const std::uint64_t bytes = std::min(wanted, ceiling);
  const std::string limit = ceiling == memory ? whose : "the setting shm.maximum";
  if (asked && wanted > ceiling) {
    decision.problems.push_back(
        Problem::warning("{} is cut to {} by {}", request, format_bytes(ceiling), limit));
  }
  if (bytes <= container.shm.bytes) return;

  std::string reason = asked ? request : "the setting shm.size";
  if (!asked && settings.shm_size.is_percentage) {
    reason = fmt::format("{}% of {}", settings.shm_size.amount, whose);
  }
  if (is_scaled) reason += fmt::format(", for {} of {} devices", share.granted, share.total);
  if (wanted > ceiling) reason = "the most that " + limit + " allows";
  decision.shm_bytes = {bytes, reason};
}

// Empty if the container can have them.
std::string obstacle_to_huge_pages(const SharedMemory& shm, const Host& host, const Settings& settings) {
  if (!settings.shm_huge_pages) return "the setting shm.huge_pages is false";
  if (!host.has_transparent_huge_pages) return "this kernel has no transparent huge pages";
  if (shm.kind == SharedMemory::Kind::foreign) return "/dev/shm is not the container's own";
  return shm.has_huge_option ? "/dev/shm has a huge= option of its own" : "";
}

void choose_huge_pages(const Facts& facts, Decision& decision) {
  // Only on request, because a sparse file takes a whole huge page for each byte that is touched.
  const auto asked = facts.wishes.shm_huge_pages;
  if (!asked.value_or(facts.file.settings.shm_huge_pages_by_default)) return;
  const std::string obstacle = obstacle_to_huge_pages(facts.container.shm, facts.host, facts.file.settings);
  if (obstacle.empty()) {
    decision.shm_huge_pages = {true,
                               asked ? "ACCEL_SHM_HUGE_PAGES=yes" : "the setting shm.huge_pages_by_default"};
  } else if (asked) {
    decision.problems.push_back(Problem::warning("ACCEL_SHM_HUGE_PAGES=yes is ignored: {}", obstacle));
  }
}

}  // namespace

void choose_shared_memory(const Facts& facts, Decision& decision) {
  choose_size(facts, decision);
  choose_huge_pages(facts, decision);
}

}  // namespace accel
