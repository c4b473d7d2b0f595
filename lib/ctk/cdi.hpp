#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "app/settings_file.hpp"
#include "model/vendor.hpp"

namespace accel::ctk {

// Emptied by a reboot, which may renumber devices.
inline constexpr std::string_view kCdiDirectory = "/var/run/cdi";

std::string cdi_file_name(const Vendor& vendor);

// What the vendor's file should hold now. Empty if there should be none.
std::optional<std::string> current_cdi_text(const Vendor& vendor, const SettingsFile& file);

void generate_cdi(const std::string& directory);

}  // namespace accel::ctk
