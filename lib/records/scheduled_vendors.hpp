#pragma once

#include <optional>
#include <string>
#include <string_view>

// kubelet forgets a device plugin that is down for long, and after a reboot pods can start before the plugin
// does. A marker file keeps the vendor's devices from being free for all in between.
namespace accel {

// The path of the vendor's marker file. Empty if there is none.
std::optional<std::string> find_scheduled_marker(std::string_view vendor);
void write_scheduled_marker(std::string_view vendor);

}  // namespace accel
