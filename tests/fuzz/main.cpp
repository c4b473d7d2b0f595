#include <cstdint>
#include <cstdlib>

#include "targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("FUZZ_TARGET");
  static const accel::fuzz::Target target = accel::fuzz::targets().at(name == nullptr ? "" : name);
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
