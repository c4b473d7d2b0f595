#pragma once

#include "ctk/snapshot/recorder.hpp"
#include "model/settings.hpp"

namespace accel::ctk {

// What the drivers show in /sys, /proc and /dev.
void record_kernel_files(const Settings& settings, Recorder& recorder);

}  // namespace accel::ctk
