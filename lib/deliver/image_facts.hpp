#pragma once

#include "deliver/link_decision.hpp"
#include "loader/cache.hpp"
#include "sys/tree.hpp"

namespace accel {

// Runs in the confined child, before anything is mounted. The links of an earlier start then dangle, and do
// not count as the image's.
ImageFacts read_image_facts(const Steps& steps, const LinkerCache& cache, const Tree& rootfs);

std::optional<ImageFacts::NewerDriver> read_newer_driver(const Tree& rootfs,
                                                         const ForwardCompatibility& where);

}  // namespace accel
