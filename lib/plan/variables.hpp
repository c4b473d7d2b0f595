#pragma once

#include <optional>

#include "base/environment.hpp"

namespace accel {

// Empty if the variable is unset or empty. Refuses any other word.
std::optional<bool> read_yes_or_no(const Environment& env, std::string_view name);

// A variable's value without the blanks and quotes that an env file leaves in it.
std::string bare_value(const Environment& env, std::string_view name);

}  // namespace accel
