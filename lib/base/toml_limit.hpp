#pragma once

#include <string_view>

#include "base/problem.hpp"

namespace accel {

// toml++ recurses once for each part of a dotted key, and a very long one would overflow the stack.
inline void refuse_deep_toml(std::string_view text, std::string_view path) {
  constexpr std::size_t kMostDots = 4096;
  std::size_t line = 1;
  std::size_t dots = 0;
  for (const char c : text) {
    if (c == '.' && ++dots > kMostDots)
      throw Error("{}:{}: the limit is {} dots on one line", path, line, kMostDots);
    if (c != '\n') continue;
    ++line;
    dots = 0;
  }
}

}  // namespace accel
