#pragma once

#include <vector>

#include "model/facts.hpp"
#include "records/container_record.hpp"

namespace accel {

bool user_can_open(const ContainerRecord& record, const Device& device);

// Adds a container to the holders of a device, if it holds it. A user's record counts only for a device that
// the user can open.
void add_holder(const ContainerRecord& record, const VendorInfo& vendor, Device& device);

// Fills in who holds each device, as far as the choice depends on that. `own_files` are the records of the
// container that is starting, and `users` those of rootless containers.
void read_holders(const Strings& own_files, const std::vector<ContainerRecord>& users, Facts& facts);

}  // namespace accel
