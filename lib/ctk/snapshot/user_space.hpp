#pragma once

#include "ctk/snapshot/recorder.hpp"
#include "host/vendor.hpp"

namespace accel::ctk {

// The names, never the content, of a driver's libraries, tools and data.
void record_user_space(const Vendor& vendor, const Settings& settings, Recorder& recorder);

// Makes the replaying machine's linker cache lead to the libraries that this host's leads to.
void record_linker_directories(Recorder& recorder);

}  // namespace accel::ctk
