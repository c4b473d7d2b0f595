#include "host/vendor.hpp"

#include "sys/process.hpp"

namespace accel {

const std::optional<std::string>& Lookup::output_of_helper(const std::string& command) {
  if (!outputs_.contains(command))
    outputs_[command] = output_of({sibling_program("accel-ctk"), command}, {}, kHelperTimeLimit);
  return outputs_[command];
}

std::string true_identity() {
  return fmt::format("Accel Container Toolkit {}, which imitates the vendor's program", ACCEL_VERSION);
}

}  // namespace accel
