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
bool depends_on_holders(const Facts& facts, const VendorFacts& vendor);

// Whether kubelet or Slurm hands out the vendor's devices. Our rules for sharing then do not apply.
bool scheduler_decides(const Facts& facts, const VendorFacts& vendor);

// The second step: who gets which device, and what comes with it. Throws if a request cannot be met in full.
Decision choose(const Facts& facts);

}  // namespace accel
