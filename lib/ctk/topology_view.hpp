#pragma once

#include "ctk/survey.hpp"
#include "oci/json.hpp"

namespace accel::ctk {

// How far each device is from each RDMA adapter, and its NUMA node and CPUs.
std::string topology_text(const std::vector<Survey>& surveys);

// Adds the same to the JSON of `list`.
void add_topology(const std::vector<Survey>& surveys, Json& listing);

}  // namespace accel::ctk
