#pragma once

#include <string_view>

#include "model/facts.hpp"
#include "model/route.hpp"

namespace accel {

// What the container asks of a vendor, from the sources that the settings accept.
Requests read_requests(const VendorInfo& vendor, const Facts& facts, const Route& route);

// Whether the request comes from somebody who could take any device without our help.
bool is_administrator(const Container& container, const Route& route);

}  // namespace accel
