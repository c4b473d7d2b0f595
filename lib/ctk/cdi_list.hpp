#pragma once

#include <map>

#include "base/problem.hpp"
#include "base/text.hpp"

namespace accel::ctk {

// Those that engines read, in name order.
Strings cdi_files_in(std::string_view directory);

// Every KIND=NAME that an engine would accept, with the file that defines it. With no `directories`, the
// engines' own.
std::map<std::string, std::string> cdi_devices(Strings directories, Problems& warnings);

void list_cdi(const Strings& directories, bool as_json);

}  // namespace accel::ctk
