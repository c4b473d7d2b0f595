#pragma once

#include "ctk/findings.hpp"
#include "records/container_record.hpp"

namespace accel::ctk {

// Checks a running container against its record. It needs root, or the user whose rootless container it is.
std::vector<Finding> check_live_container(const ContainerRecord& record);

}  // namespace accel::ctk
