#pragma once

#include <string>

#include "oci/runtime_call.hpp"

// Engines build `exec` and `update` from their own records, which know nothing of our edits. Without a saved
// plan both leave the call as it is. `runtime` is the path of runc or crun.
namespace accel {

void replay_into_exec(const RuntimeCall& call, const std::string& runtime);
void replay_into_update(const RuntimeCall& call, const std::string& runtime);

}  // namespace accel
