#include "sys/affinity.hpp"

#include <sched.h>

#include "sys/error.hpp"

namespace accel {

std::set<unsigned> own_cpus() {
  cpu_set_t mask{};
  check(::sched_getaffinity(0, sizeof mask, &mask), "read this process's CPUs");
  std::set<unsigned> cpus;
  for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.insert(cpu);
  }
  return cpus;
}

void set_own_cpus(const std::set<unsigned>& cpus) {
  cpu_set_t mask{};
  for (const unsigned cpu : cpus) CPU_SET(cpu, &mask);
  check(::sched_setaffinity(0, sizeof mask, &mask), "set this process's CPUs");
}

}  // namespace accel
