#pragma once

#include <functional>

#include "app/settings_file.hpp"
#include "model/vendor.hpp"

namespace accel {

struct PlanningOptions {
  // Lets a caller take devices out of an inventory before anything is selected.
  std::function<void(const Vendor&, Inventory&, Strings& warnings)> restrict_inventory;
  bool is_dry_run = false;  // Leaves no mark on the host.
  bool needs_no_hook = false;
};

// From a container's facts to its plan: request, allocation, discovery, grant, needs. Only the vendors that
// are concerned are looked at. Throws if a request cannot be met in full.
Plan make_plan(const Container& original, const SettingsFile& file, const PlanningOptions& options = {});

}  // namespace accel
