#pragma once

#include "model/facts.hpp"
#include "plan/choose/choose.hpp"
#include "plan/choose/selection.hpp"

// The parts of `choose`, in the order in which they run. Each is in the file that its comment names.
namespace accel {

// devices.cpp: one vendor's grant.
Grant choose_devices(const Facts& facts, const VendorFacts& vendor);

// sharing.cpp: applies reservations, `sharing.policy` and the maxima to `selection`, and says in `grant`
// whether the container holds its devices. `grant` has its reason and `names_devices`.
void apply_sharing_rules(const Facts& facts, const VendorFacts& vendor, const Inventory& inventory,
                         Selection& selection, Grant& grant);
void note_passed_devices(const VendorFacts& vendor, Grant& grant);

// device_memory.cpp: for free:N with a size. Withholds the devices that are too small, and returns those that
// the container can share with others like it, the fullest first, up to its count.
Selection select_by_memory(const Facts& facts, const VendorFacts& vendor, Inventory& inventory);
// For a count with a size.
void withhold_full_devices(const Facts& facts, const VendorFacts& vendor, Inventory& inventory);

// steering.cpp: for a container that can see more devices than it is given.
void steer_to_own_devices(const Facts& facts, const VendorFacts& vendor, Grant& grant);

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
