#pragma once

#include <string_view>

#include "model/environment.hpp"

namespace accel {

// What a device plugin told kubelet to give a container. A pod's author can override the variables in the
// spec, and a privileged container's spec lists every node, so only this says what the plugin meant.
struct PluginAnswer {
  Environment variables;
  Strings mount_points;
  Strings node_paths;
};

// From a ContainerAllocateResponse, a protobuf message, in base64. Whatever is malformed is left out.
PluginAnswer parse_plugin_answer(std::string_view base64);

}  // namespace accel
