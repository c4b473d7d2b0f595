#pragma once

#include "base/text.hpp"

namespace accel::configure {

// The names that lead to a value in a JSON or TOML file, outermost first.
using Key = Strings;

inline Key parent(const Key& key) { return {key.begin(), key.end() - 1}; }

}  // namespace accel::configure
