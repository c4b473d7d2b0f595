#include "ctk/doctor/trial.hpp"

asm(".pushsection .rodata\n"
    "accel_probe_start: .incbin \"" ACCEL_PROBE_FILE
    "\"\n"
    "accel_probe_end:\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const char accel_probe_start;
extern "C" __attribute__((visibility("hidden"))) const char accel_probe_end;

namespace accel::ctk {

std::string_view probe_program() { return {&accel_probe_start, &accel_probe_end}; }

}  // namespace accel::ctk
