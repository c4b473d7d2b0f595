#pragma once

#include <string>

#include "admin/recorder.hpp"
#include "host/vendor.hpp"
#include "model/settings.hpp"

namespace accel::ctk {

// Describes this host as a simulated one. An empty `output_file` or "-" means standard output.
void snapshot(const std::string& output_file);

// What the drivers show in /sys, /proc and /dev.
void record_kernel_files(const Settings& settings, Recorder& recorder);

// The names, never the content, of a driver's libraries, tools and data.
void record_user_space(const Vendor& vendor, const Settings& settings, Recorder& recorder);

// Makes the replaying machine's linker cache lead to the libraries that this host's leads to.
void record_linker_directories(Recorder& recorder);

}  // namespace accel::ctk
