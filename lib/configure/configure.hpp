#pragma once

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
Outcome run(const Options& options, const std::vector<SettingsSource>& vendors_settings);

}  // namespace accel::configure
