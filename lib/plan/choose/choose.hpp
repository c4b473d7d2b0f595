#pragma once

#include "model/facts.hpp"

// Every allow-or-refuse decision about a container's wishes is made in this folder.
namespace accel {

// The first step: which requests count, and what a scheduler or the engine has allocated. It needs none of
// the host's devices, so that only those of the vendors that it leaves are read.
std::vector<VendorFacts> admit(const Facts& facts, const VendorInfos& vendors);

// What else the second step needs to have read.
bool may_want_adapters(const Facts& facts);
bool may_want_local_cpus(const Facts& facts);
bool asks_for_memory(const Facts& facts, const VendorFacts& vendor);
bool may_want_memory_limits(const Facts& facts, const VendorFacts& vendor);
bool depends_on_holders(const Facts& facts, const VendorFacts& vendor);
// How many holders of each device matter, besides those that have reserved it.
std::size_t plain_holders_needed(const Facts& facts, const VendorFacts& vendor);

// Whether kubelet or Slurm hands out the vendor's devices. Our rules for sharing then do not apply.
bool scheduler_decides(const Facts& facts, const VendorFacts& vendor);

// The second step: who gets which device, and what comes with it. Throws if a request cannot be met in full.
Decision choose(const Facts& facts);

// Part of `choose`, for a hook that is told the devices. `grant` has them.
void choose_memory_limits(const Facts& facts, const VendorFacts& vendor, Grant& grant);
// Empty if a limit can be set on that device.
std::string_view why_no_memory_limit(const Host& host, const Route& route, const Device& device);

}  // namespace accel
