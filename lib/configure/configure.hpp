#pragma once

#include "configure/settings_import.hpp"

namespace accel::configure {

// `accel-ctk configure`: registers the toolkit with a container engine, or takes the registration back.
void run(const Options& options, const std::vector<SettingsSource>& vendors_settings);

}  // namespace accel::configure
