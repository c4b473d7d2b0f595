#pragma once

#include "app/bookkeeper.hpp"
#include "app/vendors.hpp"
#include "base/environment.hpp"

namespace accel {

// The one way from a container to its plan, for every route. Throws if a request cannot be met in full.
Plan plan_for(const Start& start, const SettingsFile& settings, Bookkeeper& books,
              const Vendors& considered = vendors());

// The same where no record of the container is kept.
Plan plan_for(const Start& start, const SettingsFile& settings);

// One vendor's devices and driver, for containers that come later.
struct HostPlan {
  Plan plan;
  Problems driver_problems;  // With its user space. The plan has them too, as warnings.
};
HostPlan plan_for_host(const Vendor& vendor, const SettingsFile& settings, const Wishes& wishes = {});

// Chooses as a container with these variables would, and takes nothing. Throws Unavailable if waiting can
// help. A user's `docker` starts root's containers, which `is_own_engine` tells from rootless ones.
void require_available(const Environment& variables, bool is_own_engine);

}  // namespace accel
