#pragma once

#include <set>

namespace accel {

// The CPUs that this process may run on. A program that it starts inherits them.
std::set<unsigned> own_cpus();
void set_own_cpus(const std::set<unsigned>& cpus);

}  // namespace accel
