#pragma once

#include <string>

#include "model/container.hpp"
#include "oci/spec.hpp"

namespace accel {

// A relative path counts from the bundle.
std::string from_bundle(const std::string& bundle, const std::string& path);

std::vector<Node> character_devices(const Spec& spec);

// The host's path of the container's root. `bundle` is absolute.
std::string root_path(const Spec& spec, const std::string& bundle);

// Reads the spec, and looks at the root and the /dev/shm that it names.
Container read_container(const Spec& spec, const std::string& bundle);

}  // namespace accel
