#pragma once

#include <string>

#include "base/environment.hpp"
#include "model/container.hpp"
#include "oci/spec.hpp"

namespace accel {

// A relative path counts from the bundle.
std::string from_bundle(const std::string& bundle, const std::string& path);

std::vector<Node> character_devices(const Spec& spec);
// A privileged container lists every node, but only those that the user chose have a cgroup rule of their
// own.
std::vector<Node> devices_with_own_rule(const Spec& spec);

// The host's path of the container's root filesystem. `bundle` is absolute.
std::string rootfs_path(const Spec& spec, const std::string& bundle);

Environment variables_of(const Spec& spec);

// Reads the spec, and looks at the root filesystem and the /dev/shm that it names.
Container read_container(const Spec& spec, const std::string& bundle);

// Finds out whose /dev/shm the container has. `container` has its volumes and its pod filled in.
SharedMemory read_shared_memory(const Spec& spec, const Container& container);

Strings read_foreign_paths(const Container& container);

// The low-level runtime would make a node that lies below a volume in the user's folder, open to everyone,
// and leave it there. Such a node gets only its cgroup rule. Refuses if the volume lacks a node that is
// required.
void leave_nodes_to_volumes(const Container& container, std::vector<Node>& nodes);

}  // namespace accel
