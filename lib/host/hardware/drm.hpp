#pragma once

#include <string>

#include "model/facts.hpp"
#include "model/plan.hpp"

// /dev/dri, which all vendors of GPUs share.
namespace accel {

// Empty if sysfs does not tell.
std::string drm_driver_of(const std::string& node_path);

// Adds /dev/dri/by-path for the granted GPUs. Once that folder has an entry, Intel's libraries open no other
// node, so the GPUs that the user passed get their links too.
void add_drm_links(const Container& container, const Grant& grant, Needs& needs);

}  // namespace accel
