#pragma once

#include "configure/engines/engine.hpp"
#include "configure/settings_import.hpp"

namespace accel::configure {

struct Outcome {
  Proposal proposal;
  Strings changed_files;  // With --dry-run, those that would change.

  // The change of the file that names our runtime.
  [[nodiscard]] Change registration() const {
    for (const Change& change : proposal.changes) {
      if (change.text.find(kRuntimeProgram) != std::string::npos && !change.is_our_own) return change;
    }
    return {};
  }
};

// `accel-ctk configure`: registers the toolkit with a container engine, or takes the registration back.
Outcome run(const Options& options, const SettingsSources& vendors_settings);

// As it is typed in a shell. Empty for an engine without a daemon.
std::string restart_command(const Proposal& proposal);

// Makes the engine read its files again, and returns the command that did it.
std::string restart_engine(const Proposal& proposal, bool is_registration);

}  // namespace accel::configure
