#pragma once

#include <string>

#include "base/text.hpp"

namespace accel::ctk {

struct ExplainOptions {
  std::string bundle;
  Strings variables;
  bool is_full = false;
};

void explain(const ExplainOptions& options, bool as_json);

}  // namespace accel::ctk
