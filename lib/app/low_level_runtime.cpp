#include "app/low_level_runtime.hpp"

#include <cstdlib>

#include "model/refusal.hpp"
#include "sys/file.hpp"

namespace accel {

std::string find_low_level_runtime(const Strings& runtimes) {
  // Podman calls `delete` without a PATH.
  const char* path = std::getenv("PATH");
  const Strings directories = split(std::string(path == nullptr ? "" : path) +
                                        ":/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                                    ":");
  const auto self = status("/proc/self/exe");
  const auto is_usable = [&](const std::string& candidate) {
    // A relative entry of PATH would be looked for in the bundle.
    const auto file = candidate.starts_with('/') ? status(candidate) : std::nullopt;
    return file && S_ISREG(file->st_mode) && (file->st_mode & 0111U) != 0 &&
           !(self && is_same_file(*self, *file));
  };
  for (const std::string& runtime : runtimes) {
    if (is_usable(runtime)) return runtime;
    for (const std::string& directory : directories) {
      if (!runtime.starts_with('/') && is_usable(directory + "/" + runtime)) return directory + "/" + runtime;
    }
  }
  throw Refusal("cannot find {}; install one, or give its path in the setting runtimes",
                join(runtimes, " or "));
}

}  // namespace accel
