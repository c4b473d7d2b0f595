#pragma once

#include "host/vendor.hpp"

namespace accel {

// The hook under the name that the vendor's own CDI files call. The runtime runs it at createContainer, in
// the container's namespaces.
void serve_cdi_hook(const Vendor& vendor, const Strings& arguments);

}  // namespace accel
