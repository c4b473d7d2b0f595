#pragma once

#include "base/text.hpp"

namespace accel::ctk {

struct CdiNames {
  std::string kind;
  Strings devices;
};

// Reads YAML, and so JSON too, as engines do. `name` is for messages.
CdiNames parse_cdi_names(const std::string& text, const std::string& name);

// In block style, because scripts edit CDI files by lines.
std::string yaml_from_json(const std::string& json);

}  // namespace accel::ctk
