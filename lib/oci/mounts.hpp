#pragma once

#include <optional>
#include <string>

#include "oci/spec.hpp"

namespace accel {

// Absolute, and without ".", ".." or extra slashes, as the low-level runtime takes it.
std::string destination_of(const Json& mount);
bool is_bind(const Json& mount);

// The position of the /dev/shm mount that ends up on top.
std::optional<std::size_t> find_shm_mount(const Spec& spec);

}  // namespace accel
