#pragma once

#include "model/facts.hpp"

// ACCEL_VISIBLE_DEVICES, which asks without naming a vendor.
namespace accel {

// What one vendor is asked for. `own` is what the vendor's own variables ask.
std::optional<Request> with_neutral(const Facts& facts, const VendorInfo& vendor,
                                    const std::optional<Request>& own);

// Refuses a value that this host cannot make sense of.
void require_clear_neutral(const Facts& facts);

// Tells the container what it got, in the vendors' variables and in ACCEL_VENDORS.
void tell_of_vendors(const Facts& facts, Decision& decision);

}  // namespace accel
