#pragma once

#include <string>
#include <vector>

#include "apply/link_decision.hpp"
#include "apply/live_container.hpp"
#include "loader/cache.hpp"

namespace accel {

// Makes glibc's and musl's loaders find `ours` before the image's libraries, now and after an `ldconfig`.
void tell_loaders(const std::string& private_directory, const std::vector<LinkedLibrary>& ours,
                  const LinkerCache& images, const LiveContainer& container);

}  // namespace accel
