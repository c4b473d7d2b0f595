#include "model/plan.hpp"

namespace accel {

Variable warnings_variable(const Problems& warnings) {
  // A variable of 128 KiB would stop the container's program from starting.
  constexpr std::size_t kLongest = 8192;
  Strings shown;
  std::size_t length = 0;
  for (const Problem& warning : warnings) {
    std::string text = printable(warning.text());
    length += text.size() + 3;
    if (length > kLongest) break;
    shown.push_back(std::move(text));
  }
  if (shown.size() < warnings.size())
    shown.push_back(std::to_string(warnings.size() - shown.size()) + " more warnings");
  return {"ACCEL_WARNINGS", join(shown, " | "), "some engines hide warnings", true};
}

}  // namespace accel
