#pragma once

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

namespace accel {

// A system call failed: "cannot ACTION: REASON; REMEDY".
struct SystemError : std::runtime_error {
  SystemError(std::string_view action, int error, std::string_view remedy = {})
      : std::runtime_error(std::string("cannot ")
                               .append(action)
                               .append(": ")
                               .append(std::strerror(error))
                               .append(remedy.empty() ? "" : "; ")
                               .append(remedy)),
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
