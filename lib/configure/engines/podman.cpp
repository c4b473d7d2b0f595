#include "base/problem.hpp"
#include "configure/engines/drop_in.hpp"
#include "configure/engines/podman_hook.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

// Podman looks up what a runtime can do, and which flags it gets, by the runtime's name.
Values podman_abilities(const Values& earlier, const std::string& low_level_name) {
  Values keys;
  const auto extend = [&](const char* key, const Strings& built_in) {
    Strings names = earlier.contains({key}) ? earlier.at({key}).strings : built_in;
    if (!contains(names, low_level_name)) return;
    for (const char* name : kRuntimeNames) {
      if (!contains(names, name)) names.emplace_back(name);
    }
    keys[{key}] = {toml_array(names)};
  };
  extend("runtime_supports_json", {"crun", "runc", "kata", "runsc", "youki", "krun", "ocijail"});
  extend("runtime_supports_nocgroup", {"crun", "krun"});
  for (const auto& flags : below(earlier, {"runtimes_flags", low_level_name})) {
    for (const char* name : kRuntimeNames) keys[{"runtimes_flags", name}] = flags.second;
  }
  return keys;
}

// The first path that exists of those that the runtime's entry lists. Without an entry, its name.
std::string podman_low_level_runtime(const Values& earlier) {
  std::string name = string_at(earlier, {"runtime"});
  for (const auto& entry : below(earlier, {"runtimes", name})) {
    const Strings& paths = entry.second.strings;
    if (const auto path = std::find_if(paths.begin(), paths.end(), exists); path != paths.end()) return *path;
  }
  return name;
}

Proposal podman_runtime(const TomlEngine& engine, const std::string& main, const std::string& program,
                        const Options& options) {
  const Values earlier = engine.without_us();
  std::string named = podman_low_level_runtime(earlier);
  if (!is_runc_or_crun(named))
    named =
        exists("/usr/bin/crun") || exists("/usr/local/bin/crun") ? "crun" : "runc";  // Podman's own order.
  const Values abilities = podman_abilities(earlier, file_name(named));
  Proposal proposal = with_drop_in(engine, main, {}, program, abilities, options);
  proposal.low_level_runtime = named;
  return proposal;
}

}  // namespace

Proposal for_podman(const Options& options, const std::string& program) {
  const std::string main =
      options.config_file.empty() ? "/etc/containers/containers.conf" : options.config_file;
  TomlEngine engine{layers_of(main, ".conf", {"engine"}), "runtime", {}};
  std::erase_if(engine.layers, [&](const Layer& layer) { return layer.path == podman_hook_drop_in(main); });
  if (options.config_file.empty()) {
    engine.layers.insert(engine.layers.begin(), {"/usr/share/containers/containers.conf", {"engine"}, true});
  }
  Proposal proposal = options.hook ? Proposal{} : podman_runtime(engine, main, program, options);
  if (options.hook || options.remove) {
    add_podman_hook(main, engine.without_us(), parent_path(program) + "/accel-container-hook", options,
                    proposal);
  }
  return proposal;
}

}  // namespace accel::configure
