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
Outcome run(const Options& given, const SettingsSources& vendors_settings);

// The same without the checks of the flags, and without the engine's restart.
Outcome show_and_write(const Options& options, const SettingsSources& vendors_settings);

std::string kept_names_text(const std::string& engine, const Proposal& proposal);

// As it is typed in a shell. Empty for an engine without a daemon.
std::string restart_command(const Proposal& proposal);

// Makes the engine read its files again, and returns the command that did it.
std::string restart_engine(const Proposal& proposal);

}  // namespace accel::configure
