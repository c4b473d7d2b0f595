#pragma once

#include "configure/distributions.hpp"
#include "configure/engine.hpp"

// What a distribution needs besides the entries in its engine's files.
namespace accel::configure {

// With the flags that the node's boot command has, so that a run without them keeps the default runtime.
Options with_boot_flags(const Distribution& distribution, Options options);

void add_node_changes(const Distribution& distribution, const Options& options, const std::string& program,
                      Proposal& proposal);

// Empty if the distribution keeps device-plugins/ where kubelet usually does.
std::string unusual_kubelet_directory(const Distribution& distribution);

}  // namespace accel::configure
