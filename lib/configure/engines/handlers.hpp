#pragma once

#include "configure/engines/toml_engine.hpp"

// Kubernetes calls a named runtime of containerd or CRI-O a handler. Both look a pod's handler up again when
// they run a command in it, and CRI-O also when it stops it.
namespace accel::configure {

// Whether a container of a pod that this engine started through our runtime still exists.
bool pods_use_us(const std::string& engine);

// With `keeps_handlers` set as this node needs it.
Options with_pods_considered(Options options);

// For a removal while pods use us: the entries that are in force, but not the default, and not the names that
// go back to a vendor's runtime. Empty otherwise. Fills in Proposal::kept_names.
Values handlers_to_keep(const TomlEngine& engine, const Options& options, Proposal& proposal);

// Fills in Proposal::handlers.
void note_handlers(const TomlEngine& engine, const Values& registration, Proposal& proposal);

}  // namespace accel::configure
