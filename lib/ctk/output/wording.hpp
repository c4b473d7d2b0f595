#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/text.hpp"

// Long lists made short enough to read.
namespace accel::ctk {

// "1 node", "2 nodes".
std::string counted(std::size_t count, std::string_view noun);

// Names that differ only in a final number become one, as in "/dev/nvidia[0-2,5]".
Strings fold_numbered(const Strings& names);

// As many words as fit, and how many more there are.
std::string abridged(const Strings& words, std::size_t width);

}  // namespace accel::ctk
