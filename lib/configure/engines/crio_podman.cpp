// CRI-O and Podman merge FILE.d/ over FILE key by key, so each gets a drop-in and no file of theirs is
// edited.
#include "base/problem.hpp"
#include "configure/engines/podman_hook.hpp"
#include "configure/engines/toml_engine.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

std::vector<Layer> layers_of(const std::string& main, std::string_view suffix, const Key& table) {
  std::vector<Layer> layers{{main, table}};
  for (const std::string& name : list_directory(main + ".d")) {
    const std::string path = fmt::format("{}.d/{}", main, name);
    if (const auto file = status(path); file && S_ISREG(file->st_mode) && name.ends_with(suffix)) {
      layers.push_back({path, table});
    }
  }
  return layers;
}

void note_vendors_hooks(Proposal& proposal) {
  for (const char* pattern :
       {"/etc/containers/oci/hooks.d/*.json", "/usr/share/containers/oci/hooks.d/*.json"}) {
    for (const std::string& path : files_matching(pattern)) {
      if (!starts_with_any(file_name(path), std::array{"oci-nvidia-hook", "oci-habana-hook"})) continue;
      proposal.notes.push_back(path +
                               " runs a vendor's hook besides our runtime. Remove it to use ours alone.");
    }
  }
}

// `extra` holds keys besides the runtimes' entries.
Proposal with_drop_in(const TomlEngine& engine, const std::string& main, const Values& common,
                      const std::string& program, Values extra, const Options& options) {
  if (options.remove) return {engine.unregistered()};
  Proposal proposal;
  Values registration = engine.registration(Strings(kRuntimeNames.begin(), kRuntimeNames.end()), common, {},
                                            program, options, proposal);
  registration.merge(extra);
  // CRI-O would run these in place of the program that we name.
  std::erase_if(registration, [](const auto& item) {
    return contains(item.first, "platform_runtime_paths") || contains(item.first, "inherit_default_runtime");
  });
  const Layer drop_in{fmt::format("{}.d/{}.conf", main, kDropInName), engine.layers[0].table};
  proposal.changes = engine.registered_in(drop_in, registration);
  note_vendors_hooks(proposal);
  return proposal;
}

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

Proposal for_crio(const Options& options, const std::string& program) {
  const std::string main = options.config_file.empty() ? "/etc/crio/crio.conf" : options.config_file;
  const TomlEngine engine{layers_of(main, "", {"crio", "runtime"}), "default_runtime", {"runtime_path"}};

  // Our entries copy the settings of the runtime that ordinary pods use, such as the monitor's path.
  const Values values = engine.without_us();
  const std::string default_name = string_at(values, {engine.default_key});
  Values ordinary;
  std::string low_level_runtime = default_name;
  for (const std::string& name : Strings{default_name, "crun", "runc"}) {
    Values entry = below(values, {"runtimes", name});
    if (entry.empty() || !contains(std::array{"", "oci"}, string_at(entry, {"runtime_type"}))) continue;
    const std::string path = string_at(entry, engine.program_key);
    ordinary.merge(entry);
    // A vendor's runtime only wraps crun or runc, so their tables are read too.
    if (contains(kRuntimeNames, name) || is_vendors_runtime(path)) continue;
    low_level_runtime = path.empty() ? name : path;
    break;
  }
  Proposal proposal = with_drop_in(engine, main, ordinary, program, {}, options);
  proposal.low_level_runtime = low_level_runtime;
  // A reload adds and changes runtimes, but does not forget one. Neither command stops a pod.
  proposal.restart = {options.remove ? "restart" : "reload", "crio"};
  return proposal;
}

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
