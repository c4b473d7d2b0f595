#pragma once

#include <string_view>

namespace accel::ctk {

// The bytes of the program that is built from probe/probe.cpp. accel-ctk carries it, so no package has to.
std::string_view probe_program();

}  // namespace accel::ctk
