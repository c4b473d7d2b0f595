#pragma once

#include "ctk/snapshot/recorder.hpp"
#include "model/settings.hpp"

namespace accel::ctk {

// What the drivers show in /sys, /proc and /dev, and through NVML. Only files that we read are named, so no
// serial number is ever recorded.
void record_kernel_files(const Settings& settings, Recorder& recorder);

}  // namespace accel::ctk
