#include "deliver/shared_memory.hpp"

#include "sys/error.hpp"
#include "sys/mount.hpp"

namespace accel {

Problems grow_shm(const std::function<Fd()>& find_shm, std::uint64_t bytes) try {
  const Fd shm = find_shm();
  // A size of 0 is a tmpfs without a limit.
  const std::uint64_t current = private_tmpfs_bytes(shm).value_or(0);
  if (current != 0 && current < bytes) resize_tmpfs(shm, bytes, "/dev/shm");
  return {};
} catch (const SystemError& error) {
  return {error.as_warning().with_suffix(", so jobs that fill it will die of SIGBUS")};
}

}  // namespace accel
