#include "deliver/shared_memory.hpp"

#include "sys/error.hpp"
#include "sys/mount.hpp"

namespace accel {

Problems grow_shm(const Fd& shm, const OwnTmpfs& own, const Plan& plan) {
  if (!own.holds(shm)) return {};
  const char* consequence = plan.shm_bytes ? ", so jobs that fill it will die of SIGBUS" : "";
  try {
    const std::uint64_t current = tmpfs_bytes(shm).value_or(0);
    // A size of 0 is a tmpfs without a limit.
    if (plan.shm_bytes && current != 0 && current < plan.shm_bytes->value)
      set_tmpfs_option(shm, "size", std::to_string(plan.shm_bytes->value), "/dev/shm");
    consequence = ", so it has no huge pages";
    if (plan.shm_huge_pages) set_tmpfs_option(shm, "huge", "within_size", "/dev/shm");
    return {};
  } catch (const SystemError& error) {
    return {error.as_warning().with_suffix(consequence)};
  }
}

}  // namespace accel
