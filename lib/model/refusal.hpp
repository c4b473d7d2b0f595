#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace accel {

// Input that we will not act on. The message names the input, the cause and, where known, the remedy.
struct Refusal : std::runtime_error {
  template <typename... Arguments>
  explicit Refusal(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

}  // namespace accel
