#pragma once

#include "model/facts.hpp"
#include "plan/choose/choose.hpp"
#include "plan/choose/selection.hpp"

// The parts of `choose`, in the order in which they run. Each is in the file that its comment names.
namespace accel {

// devices.cpp: one vendor's grant.
Grant choose_devices(const Facts& facts, const VendorFacts& vendor);

// sharing.cpp: a monitor, such as an exporter, sees devices without holding them.
bool is_monitor(const Facts& facts, const VendorFacts& vendor, Problems& problems);
// Applies the settings `max_devices` and `sharing.policy` to `selection`. `grant` has its reason,
// `names_devices` and `holds_devices`.
void apply_sharing_rules(const Facts& facts, const VendorFacts& vendor, const Inventory& inventory,
                         Selection& selection, Grant& grant);

// module_list.cpp: the variable that tells each rank its module. `is_overruled` says that an allocation
// counts in place of the container's request.
void choose_module_list(const Facts& facts, const VendorFacts& vendor, bool is_overruled, Grant& grant);

// switches.cpp
void choose_extras(const Facts& facts, const VendorFacts& vendor, Grant& grant);

// driver_capabilities.cpp: the parts of the vendor's user-space driver to bring, such as "compute".
Strings choose_driver_capabilities(const Facts& facts, const VendorFacts& own, Problems& problems);

// The rest is for a container that gets a device. `decision` has its grants and devices.

// adapters.cpp
void choose_adapters(const Facts& facts, Decision& decision);

// shared_memory.cpp
void choose_shared_memory(const Facts& facts, Decision& decision);

// numa.cpp: limits the container to the CPUs of its devices' NUMA nodes, so that its memory lands there too.
// Memory itself is not limited, because a full node would then kill the job.
void choose_cpus(const Facts& facts, Decision& decision);

}  // namespace accel
