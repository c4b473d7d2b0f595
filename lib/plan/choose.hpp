#pragma once

#include "model/facts.hpp"
#include "model/route.hpp"

namespace accel {

// Decides who gets which device. Returns one grant for each of `facts.vendors`, in their order. Throws if a
// request cannot be met in full.
std::vector<Grant> choose(const Facts& facts, const Route& route);

}  // namespace accel
