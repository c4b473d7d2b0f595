#pragma once

#include <optional>

#include "model/container.hpp"
#include "oci/spec.hpp"

namespace accel {

// Empty unless the container is Kubernetes'.
std::optional<Pod> read_pod(const Spec& spec);

// The limit on 2 MB pages that kubelet has put on the whole pod's cgroup, if any. With containerd's defaults
// it is the only one: the spec then has none.
std::optional<std::uint64_t> read_pod_huge_page_limit(const Spec& spec);

}  // namespace accel
