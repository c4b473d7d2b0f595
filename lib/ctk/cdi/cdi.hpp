#pragma once

#include "base/text.hpp"

namespace accel::ctk {

// Writes no kind that another file in `directory` defines. With `defers`, the engines' other directory counts
// too.
void generate_cdi(const std::string& directory, bool defers);

void list_cdi(const Strings& directories, bool as_json);

}  // namespace accel::ctk
