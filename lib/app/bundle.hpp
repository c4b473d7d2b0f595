#pragma once

#include <string>

#include "app/settings_file.hpp"
#include "model/container.hpp"
#include "model/plan.hpp"
#include "oci/spec.hpp"

namespace accel {

// A bundle's spec as the engine or the user wrote it.
struct Bundle {
  std::string directory;  // Absolute.
  std::string spec_path;
  Spec spec;
  Json saved_journal;       // Null without a saved plan.
  bool was_edited = false;  // By an earlier start, whose edits `spec` no longer has.
};

Bundle open_bundle(const std::string& directory, const std::string& config_file = "config.json");

// Says a plan in a spec, taking over from any accelerator hook that it lists. `hook_argument` tells our hook
// where to find the steps.
void edit_spec(const Plan& plan, const Settings& settings, const std::string& hook_argument, Spec& spec);

// Grows a /dev/shm that the engine has mounted. It cannot be undone, so it comes after all that can fail.
void grow_engine_shm(const Container& container, Plan& plan);

// What the wrapper does before `create`, `run` and `restore`. `runtime` is the path of the low-level runtime.
// Returns the warnings.
Strings prepare_bundle(Bundle& bundle, const SettingsFile& settings, const std::string& runtime);

}  // namespace accel
