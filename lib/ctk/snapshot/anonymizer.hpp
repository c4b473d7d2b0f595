#pragma once

#include <map>
#include <string>

namespace accel::ctk {

// Replaces what identifies a machine. The replacements come from a counter, so they reveal nothing of the
// originals, and one id always gets the same stand-in, so files that name it still agree.
class Anonymizer {
 public:
  std::string operator()(const std::string& text);

 private:
  std::size_t number_of(const std::string& id);

  std::map<std::string, std::size_t> numbers_;
};

}  // namespace accel::ctk
