#pragma once

#include "model/facts.hpp"
#include "model/route.hpp"
#include "plan/selection.hpp"

// The administrator's rules for a server that has no scheduler.
namespace accel {

bool asks_for_free(const VendorFacts& vendor);

// Whether kubelet or Slurm hands out the vendor's devices. The rules below then do not apply.
bool scheduler_decides(const Facts& facts, const VendorFacts& vendor);

// A monitor, such as an exporter, sees devices without holding them.
bool is_monitor(const Facts& facts, const VendorFacts& vendor);

// Whether the choice, or a warning, depends on who else holds the granted devices.
bool depends_on_holders(const Facts& facts, const VendorFacts& vendor, const Grant& grant);

// Applies the settings `max_devices` and `sharing.policy` to `selection`. `grant` has its reason and
// `names_devices`.
void apply_sharing_rules(const Facts& facts, const VendorFacts& vendor, const Route& route,
                         const Inventory& inventory, Selection& selection, Grant& grant);

}  // namespace accel
