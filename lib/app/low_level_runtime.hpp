#pragma once

#include <optional>
#include <string>

#include "host/settings/file.hpp"
#include "oci/runtime_call.hpp"
#include "oci/spec.hpp"

// Which runc or crun we hand over to.
namespace accel {

// The first of `runtimes` that is installed and is not this program under another name. Refuses if there is
// none.
std::string find_low_level_runtime(const Strings& runtimes);

// For a new container: the setting `runtimes` if there is one, and otherwise what its engine would use.
std::string runtime_for_new_container(const RuntimeCall& call, const Spec& spec, const SettingsFile& file);

// For a container that has no record, or a call without a container. No setting can make this fail.
std::string runtime_without_record(const RuntimeCall& call);

// Whether the program is what the name "runc" or "crun" leads to without any setting.
bool is_usual_runtime(const std::string& program);

bool is_gvisor(const std::string& program);

}  // namespace accel
