#pragma once

#include <array>
#include <string>
#include <vector>

#include "configure/change.hpp"
#include "configure/configure.hpp"
#include "model/text.hpp"

namespace accel::configure {

inline constexpr std::array kRuntimeNames{"accel", "habana", "nvidia", "amd"};
inline constexpr const char* kDefaultName = kRuntimeNames[0];
inline constexpr const char* kRuntimeProgram = "accel-container-runtime";

// Everything that a run would do. Working it out writes nothing.
struct Proposal {
  std::vector<Change> changes;
  std::string hook_link;  // a symbolic link to our hook, to make or remove
  Strings replaced;       // the vendors' programs whose names we take
  Strings notes;
  Strings restart;  // systemctl's arguments; none for an engine without a daemon
};

// `options.config_file` is absolute or empty, and `program` is our runtime's path (the hook's, for
// Apptainer).
Proposal for_docker(const Options& options, const std::string& program);
Proposal for_containerd(const Options& options, const std::string& program);
Proposal for_crio(const Options& options, const std::string& program);
Proposal for_podman(const Options& options, const std::string& program);
Proposal for_apptainer(const Options& options, const std::string& program);

bool is_our_runtime(const std::string& program);
// Refuses, unless the name is ours already or the options say to replace its holder.
void claim(const std::string& name, const std::string& holder, const std::string& where,
           const Options& options, Proposal& proposal);
// Our runtime picks the low-level one by its own settings, which may not be what the engine used.
void note_low_level_runtime(const std::string& runtime, Proposal& proposal);

}  // namespace accel::configure
