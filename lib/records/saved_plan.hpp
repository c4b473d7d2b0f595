#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/environment.hpp"
#include "model/plan.hpp"
#include "oci/spec.hpp"

namespace accel {

// What the wrapper leaves beside config.json, so that the hook, `exec` and `update` never plan again. Running
// containers outlive upgrades: a later version must still read this one's files.
struct SavedPlan {
  ProcessEdits process;
  Environment replaced;  // The engine's own values of the variables in `process`.
  std::vector<DeviceNumber> devices;
  std::optional<ShmRule> shm_rule;
  Json journal;  // Of the edits to config.json.
};

std::string saved_plan_path(const std::string& bundle);
void save_plan(const std::string& bundle, const Plan& plan, const Environment& original, const Spec& edited,
               const std::string& record);
std::optional<SavedPlan> load_plan(const std::string& bundle);

// The hook's part of a saved plan.
struct HookWork {
  std::string rootfs_path;  // The spec's `root.path`, so that the hook need not parse config.json.
  Steps steps;
  std::string record;  // The file of the container's record, for the hook's warnings.
  std::string grant;   // After `precreate`: a record that lacks only the container's identity.
};

// At `precreate` there is no bundle yet, so this text is passed as the hook's argument.
std::string serialize_hook_work(const Steps& steps, const Spec& spec, const std::string& grant);
// From that text, or from a saved plan's.
HookWork parse_hook_work(std::string_view text);

}  // namespace accel
