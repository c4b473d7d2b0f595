#pragma once

#include <cerrno>
#include <cstring>
#include <string>
#include <string_view>

#include "base/problem.hpp"

namespace accel {

// A system call failed: "cannot ACTION: REASON".
struct SystemError : Error {
  SystemError(std::string_view action, int error, const std::string& remedy = {})
      : Error(Problem::warning("cannot {}: {}", action, std::strerror(error)).with_remedy("{}", remedy)),
        code(error) {}
  int code;
};

// Passes on the result of a system call, or throws. The arguments are views so that nothing is allocated, and
// errno cannot change, between the call and the check.
template <typename Result>
Result check(Result result, std::string_view verb, std::string_view object = {}) {
  if (result >= 0) return result;
  const int code = errno;
  throw SystemError(std::string(verb).append(object.empty() ? "" : " ").append(object), code);
}

}  // namespace accel
