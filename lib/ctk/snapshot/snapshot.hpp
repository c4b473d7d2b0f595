#pragma once

#include <string>

namespace accel::ctk {

// Describes this host as a simulated one. An empty `output_file` or "-" means standard output.
void snapshot(const std::string& output_file);

}  // namespace accel::ctk
