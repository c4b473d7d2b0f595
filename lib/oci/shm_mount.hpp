#pragma once

#include <functional>
#include <optional>
#include <string>

#include "model/container.hpp"
#include "oci/spec.hpp"
#include "sys/fd.hpp"

// Finding out whose /dev/shm a container has, and growing one that is already mounted.
namespace accel {

// Absolute, and without ".", ".." or extra slashes, as the runtime takes it.
std::string destination_of(const Json& mount);
bool is_bind(const Json& mount);

// The position of the mount that ends up on top.
std::optional<std::size_t> find_shm_mount(const Spec& spec);

// `container` has its volumes and its pod filled in.
SharedMemory read_shared_memory(const Spec& spec, const Container& container);

// Empty if there is no directory at that very path.
Fd open_engine_shm(const std::string& source);

// Does nothing unless it finds a smaller tmpfs that is not the host's own. A failure to find or to grow it
// comes back as a warning.
[[nodiscard]] Strings grow_shm(const std::function<Fd()>& find_shm, std::uint64_t bytes);

}  // namespace accel
