#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

namespace accel {

// What the low-level runtime passes to a hook, and prints for `state`.
struct State {
  pid_t pid = 0;
  std::string bundle;
  std::string id;
};

State parse_state(std::string_view text);

}  // namespace accel
