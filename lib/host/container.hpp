#pragma once

#include <string>

#include "model/container.hpp"
#include "oci/spec.hpp"

namespace accel {

// A relative path counts from the bundle.
std::string from_bundle(const std::string& bundle, const std::string& path);

std::vector<Node> character_devices(const Spec& spec);

// The host's path of the container's root filesystem. `bundle` is absolute.
std::string rootfs_path(const Spec& spec, const std::string& bundle);

// Reads the spec, and looks at the root filesystem and the /dev/shm that it names.
Container read_container(const Spec& spec, const std::string& bundle);

// Finds out whose /dev/shm the container has. `container` has its volumes and its pod filled in.
SharedMemory read_shared_memory(const Spec& spec, const Container& container);

}  // namespace accel
