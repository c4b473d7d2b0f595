#pragma once

#include "apply/link_decision.hpp"
#include "loader/cache.hpp"
#include "sys/root.hpp"

// All reading of an image's files for the linking step. It runs only after the hook has confined itself.
namespace accel {

LinkerCache read_image_cache(const Root& root);

// Call it before anything is linked: the links of an earlier start then dangle, and do not count as the
// image's.
ImageFacts read_image_facts(const Steps& steps, const LinkerCache& cache, const Root& root);

}  // namespace accel
