#include <fmt/format.h>

#include "records/store.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

constexpr const char* kStateDirectory = "/var/lib/accel-container-runtime";

std::string marker_path(std::string_view vendor) {
  return fmt::format("{}/{}-is-scheduled", kStateDirectory, vendor);
}

}  // namespace

std::optional<std::string> find_scheduled_marker(std::string_view vendor) {
  return exists(marker_path(vendor)) ? std::optional(marker_path(vendor)) : std::nullopt;
}

void write_scheduled_marker(std::string_view vendor) {
  // A failure is no reason to stop the pod: kubelet's record still guards it, and the next start tries again.
  ::mkdir(kStateDirectory, 0755);
  ::mknod(marker_path(vendor).c_str(), S_IFREG | 0644, 0);
}

}  // namespace accel
