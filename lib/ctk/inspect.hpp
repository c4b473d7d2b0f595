#pragma once

#include <string>

namespace accel::ctk {

// Shows what a running container was given, and checks its state. `name` is its name, its id or the start of
// its id. False if something is wrong.
bool inspect(const std::string& name, bool as_json);

}  // namespace accel::ctk
