#pragma once

#include "records/container_record.hpp"

// Nothing tells us when a container ends, so each reader of a record finds that out for itself.
namespace accel {

// Whether the low-level runtime still knows the container, running or not. Its record must last that long.
bool container_exists(const ContainerRecord& record);

// Whether it is being created or runs, and so holds its devices.
bool is_live(const ContainerRecord& record);

// Empty if the container is still being created, or we may not read the low-level runtime's state.
std::optional<ProcessId> find_first_process(const ContainerRecord& record);

}  // namespace accel
