#pragma once

#include "configure/engine.hpp"

namespace accel::configure {

// As it is typed in a shell. Empty for an engine without a daemon.
std::string restart_command(const Proposal& proposal);

// Makes the engine read its files again, and returns the command that did it.
std::string restart_engine(const Proposal& proposal, bool is_registration);

}  // namespace accel::configure
