#pragma once

#include <string>

namespace accel {

// The value's bytes, as they are in memory.
template <typename Plain>
std::string bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace accel
