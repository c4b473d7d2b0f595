#pragma once

#include "app/bookkeeper.hpp"
#include "app/vendors.hpp"
#include "model/route.hpp"

namespace accel {

// The one way from a container to its plan, for every route. Throws if a request cannot be met in full.
Plan plan_for(const Route& route, const Container& container, const SettingsFile& settings, Bookkeeper& books,
              const Vendors& considered = vendors());

// The same where no record of the container is kept.
Plan plan_for(const Route& route, const Container& container, const SettingsFile& settings,
              const Vendors& considered = vendors());

}  // namespace accel
