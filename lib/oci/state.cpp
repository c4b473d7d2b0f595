#include "oci/state.hpp"

#include "base/problem.hpp"
#include "oci/json.hpp"

namespace accel {

State parse_state(std::string_view text) {
  const Json state = parse_json(text, "the container's state");
  if (!at(state, "bundle").is_string()) throw Error("the container's state names no bundle");
  return {at(state, "pid").is_number_unsigned() ? value_at<pid_t>(state, "pid") : 0, text_at(state, "bundle"),
          at(state, "id").is_string() ? text_at(state, "id") : ""};
}

}  // namespace accel
