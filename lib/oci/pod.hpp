#pragma once

#include <optional>

#include "model/container.hpp"
#include "oci/spec.hpp"

namespace accel {

// Empty unless the container is Kubernetes'.
std::optional<Pod> read_pod(const Spec& spec);

}  // namespace accel
