#include "configure/engine.hpp"

#include "model/refusal.hpp"
#include "model/settings.hpp"

namespace accel::configure {

bool is_our_runtime(const std::string& program) { return file_name(program) == kRuntimeProgram; }

void claim(const std::string& name, const std::string& holder, const std::string& where,
           const Options& options, Proposal& proposal) {
  if (is_our_runtime(holder)) return;
  if (!options.replace) {
    throw Refusal("{}: the name \"{}\" is held by {}; add --replace to take it over and import its settings",
                  where, name, holder.empty() ? "another runtime" : excerpt(holder));
  }
  proposal.replaced.push_back(holder);
}

void note_low_level_runtime(const std::string& runtime, Proposal& proposal) {
  const std::string name = file_name(runtime);
  if (name != "crun" && (name != "runc" || runtime == name)) return;
  proposal.notes.push_back(fmt::format(
      "This engine uses {0}. Our runtime prefers the runc on PATH, unless {1} says runtimes = [\"{0}\"].",
      excerpt(runtime), kSettingsPath));
}

}  // namespace accel::configure
