#pragma once

#include "ctk/survey.hpp"
#include "oci/json.hpp"
#include "records/container_record.hpp"

namespace accel::ctk {

// Root's, and the caller's own rootless ones, that run and that we gave something. The oldest is first.
std::vector<ContainerRecord> live_containers();

void add_holders(const std::vector<ContainerRecord>& containers, std::vector<Survey>& surveys);

// As in "NVIDIA 0,1; AMD 3".
std::string devices_text(const ContainerRecord& container);
// In local time.
std::string since_text(const ContainerRecord& container);
Json container_json(const ContainerRecord& container);

// The command that lists the containers which hold devices.
void ps(bool as_json);

}  // namespace accel::ctk
