#pragma once

#include "model/plan.hpp"

// On WSL2 one node serves every GPU of every vendor, and the drivers have none of their usual files.
namespace accel {

inline const char* const kWslLibraries = "/usr/lib/wsl/lib";

bool is_wsl2();

// One device, which stands for all of the vendor's GPUs.
Inventory wsl_inventory();

// Mounts the two directories in which Windows supplies its drivers. Returns the libraries, for the linker
// cache.
std::vector<DriverFile> add_wsl_directories(Needs& needs);

}  // namespace accel
