#pragma once

#include <string_view>

#include "model/text.hpp"

namespace accel {

// The grammar that all request variables share.
struct Selector {
  enum class Kind { nothing, none, all, items };
  Kind kind = Kind::nothing;
  Strings items;  // As typed, less blanks, quotes, repeats and a CDI kind.
};

Selector parse_selector(std::string_view text, std::string_view cdi_kind);

}  // namespace accel
