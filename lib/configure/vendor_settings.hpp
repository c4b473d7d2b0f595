#pragma once

#include <string>

#include "configure/engine.hpp"
#include "model/settings.hpp"

namespace accel::configure {

struct VendorFiles {
  std::string ours{kSettingsPath};
  std::string nvidia = "/etc/nvidia-container-runtime/config.toml";
  std::string gaudi = "/etc/habana-container-runtime/config.toml";
  std::string amd_tracker = "/var/log/gpu-tracker.json";  // AMD's toolkit has no other settings
};

// Puts the edit of our settings before the proposal's other changes, so that no restriction lapses in
// between. Refuses a restriction that we cannot honour.
void import_vendor_settings(const VendorFiles& files, Proposal& proposal);

}  // namespace accel::configure
