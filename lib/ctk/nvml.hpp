#pragma once

#include <array>

namespace accel::ctk {

// In the order of NVML's enumeration, as NVIDIA_REQUIRE_* spells them.
inline constexpr std::array kNvmlBrands{
    "unknown", "quadro", "tesla",       "nvs",       "grid",      "geforce", "titan",      "vapps",   "vpc",
    "vcs",     "vws",    "cloudgaming", "quadrortx", "nvidiartx", "nvidia",  "geforcertx", "titanrtx"};

// Loads NVIDIA's management library and prints what only it can tell. See vendors/nvidia/nvml_report.hpp.
void print_nvml_report();

}  // namespace accel::ctk
