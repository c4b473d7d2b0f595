#pragma once

#include <string>

namespace accel::ctk {

struct DoctorOptions {
  bool runs = false;   // Also start a container for each vendor.
  std::string rootfs;  // Its image. Empty for one that has only the host's C library.
};

// Prints what every check finds. False if any finds a fault.
bool doctor(const DoctorOptions& options, bool as_json);

}  // namespace accel::ctk
