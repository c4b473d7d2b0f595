#pragma once

#include <string>
#include <vector>

#include "model/plan.hpp"

namespace accel {

struct CdiDevice {
  Strings names;
  std::vector<Node> nodes;
};

struct CdiContent {
  std::string kind;
  std::vector<CdiDevice> devices;
  std::vector<Node> control_nodes;
  std::vector<Stack> stacks;
  std::string request_variable;
  std::string hook_path;
  std::string hook_argument;
};

// The output that says a plan as a CDI file. What depends on the whole set of chosen devices, or on the
// image, is left to one hook.
std::string cdi_text(const CdiContent& content);

}  // namespace accel
