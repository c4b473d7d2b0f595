#pragma once

#include <string_view>

#include "model/scheduler.hpp"

namespace accel {

// From a ContainerAllocateResponse, a protobuf message, in base64. Whatever is malformed is left out.
PluginAnswer parse_plugin_answer(std::string_view base64);

}  // namespace accel
