#include "host/modprobe.hpp"

#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel {

std::string find_modprobe() {
  for (const char* path :
       {"/sbin/modprobe", "/usr/sbin/modprobe", "/usr/bin/modprobe", "/run/current-system/sw/bin/modprobe"}) {
    if (exists(path)) return path;
  }
  return {};
}

void load_module(const std::string& name) {
  output_of({find_modprobe(), name}, {}, std::chrono::seconds(30));
}

}  // namespace accel
