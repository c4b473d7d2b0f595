#pragma once

#include <optional>

#include "model/vendor.hpp"

namespace accel {

// What the container asks of a vendor, from the sources that the settings accept.
std::optional<Request> read_request(const Vendor& vendor, const VendorSettings& settings,
                                    const Container& container, Strings& warnings);

// The parts of the vendor's user-space driver to bring.
Strings read_driver_capabilities(const Vendor& vendor, const VendorSettings& settings, const Environment& env,
                                 Strings& warnings);

}  // namespace accel
