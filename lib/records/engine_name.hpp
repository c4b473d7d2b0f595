#pragma once

#include "oci/spec.hpp"
#include "records/container_record.hpp"

namespace accel {

// Docker and Podman keep a container's name out of its spec. Returns their file that has it, or nothing.
std::string find_name_source(const Spec& spec, const std::string& id);

// The name that the engine has now, if we may read it, and otherwise the one in the record.
std::string current_name(const ContainerRecord& record);

}  // namespace accel
