#pragma once

#include "base/problem.hpp"
#include "oci/json.hpp"

namespace accel::ctk {

// What one check of `doctor` or `inspect` found. A note says that all is well.
struct Finding {
  std::string check;
  Problem problem;
};

bool has_fault(const std::vector<Finding>& results);
Json findings_json(const std::vector<Finding>& results);
std::string findings_text(const std::vector<Finding>& results);

}  // namespace accel::ctk
