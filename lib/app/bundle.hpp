#pragma once

#include <string>

#include "app/bookkeeper.hpp"
#include "host/settings/file.hpp"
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
  bool was_edited = false;  // An earlier start edited the file. Those edits are undone in `spec`.
};

Bundle open_bundle(const std::string& directory, const std::string& config_file = "config.json");

// Writes a plan into a spec, and removes the accelerator hooks that the spec lists. `hook_argument` tells our
// hook where to find the steps. If it is empty, no hook is added.
void edit_spec(const Plan& plan, const Settings& settings, const std::string& hook_argument, Spec& spec);

// Grows a /dev/shm that the engine has mounted. It cannot be undone, so it comes after all that can fail.
[[nodiscard]] Problems grow_engine_shm(const Container& container, const Plan& plan);

// What the wrapper does before `create`, `run` and `restore`. `program` is the name under which the
// engine ran us, and `runtime` is the path of the low-level runtime. Returns the warnings.
Problems prepare_bundle(Bundle& bundle, const SettingsFile& settings, const std::string& program,
                        const std::string& runtime, Bookkeeper& books);

}  // namespace accel
