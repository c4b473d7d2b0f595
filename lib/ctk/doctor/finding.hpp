#pragma once

#include <string>
#include <vector>

namespace accel::ctk {

struct Finding {
  enum class Status {
    ok,
    warning,  // Some ways of running containers fail, or run worse.
    fault,    // A container that asks for a device fails, or gets the wrong one.
  };
  Status status = Status::ok;
  std::string message;
  std::string remedy;

  // From one of our own messages, which end in "; REMEDY" where they know one.
  static Finding from(Status status, const std::string& text, const std::string& usual_remedy) {
    const std::size_t end = text.find("; ");
    return {status, text.substr(0, end), end == std::string::npos ? usual_remedy : text.substr(end + 2)};
  }
};

// Empty where a check does not apply to this host.
using Findings = std::vector<Finding>;

}  // namespace accel::ctk
