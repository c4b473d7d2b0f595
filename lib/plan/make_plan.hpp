#pragma once

#include "model/facts.hpp"
#include "model/route.hpp"

namespace accel {

// `grants` and `needs` have one element for each of `facts.vendors`. Throws if the container cannot be given
// them.
Plan make_plan(const Facts& facts, const std::vector<Grant>& grants, const std::vector<Needs>& needs,
               const Route& route);

[[noreturn]] void refuse_gvisor();

}  // namespace accel
