#pragma once

namespace accel::ctk {

// Loads NVIDIA's management library and prints what only it can tell. See vendors/nvidia/nvml_report.hpp.
void print_nvml_report();

}  // namespace accel::ctk
