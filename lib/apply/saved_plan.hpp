#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/environment.hpp"
#include "model/plan.hpp"
#include "oci/json.hpp"

namespace accel {

// What the wrapper leaves beside config.json, so that the hook, `exec` and `update` never plan again. Running
// containers outlive upgrades: a later version must still read this one's files.
struct SavedPlan {
  ProcessEdits process;
  Environment replaced;  // The engine's own values of the variables in `process`.
  std::vector<DeviceNumber> devices;
  Steps steps;
  Json journal;  // Of the edits to config.json.
};

std::string saved_plan_path(const std::string& bundle);
void save_plan(const std::string& bundle, const Plan& plan, const Environment& original, const Json& journal);
std::optional<SavedPlan> load_plan(const std::string& bundle);
Steps load_steps(const std::string& bundle);

// Where there is no bundle yet, the steps travel as the hook's argument.
std::string serialize_steps(const Steps& steps);
Steps parse_steps(std::string_view text);

}  // namespace accel
