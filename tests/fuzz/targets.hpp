#pragma once

#include <cstdlib>
#include <map>
#include <string>
#include <string_view>

namespace accel::fuzz {

// Feeds bytes to the parsers of one kind of input. It aborts if a result breaks a promise.
using Target = void (*)(std::string_view input);

inline void require(bool promise) {
  if (!promise) std::abort();
}

// By the name of the folder in seeds/.
const std::map<std::string, Target>& targets();

}  // namespace accel::fuzz
