#pragma once

#include <map>

#include "deliver/live_container.hpp"
#include "model/steps.hpp"

// Changes in the container's own directories. Drop the capabilities before calling these.
namespace accel {

// A link that cannot be made is only a warning, because most containers need none of them.
void link_if_possible(const std::vector<Symlink>& links, const Tree& root, const LiveContainer& container);
// Engines put a tmpfs on /run for systemd and for read-only containers. The daemons' sockets belong there.
void link_in_own_tmpfs(const Symlink& link, const LiveContainer& container);
// Each path is below /dev. Nothing is made in a /dev that the container shares.
void link_devices(std::vector<Symlink> links, const LiveContainer& container);

void write_loader_files(const std::map<std::string, std::string>& contents, const LiveContainer& container);

}  // namespace accel
