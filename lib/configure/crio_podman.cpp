// CRI-O and Podman merge FILE.d/ over FILE key by key, so each gets a drop-in and no file of theirs is
// edited.
#include "configure/toml_engine.hpp"
#include "model/refusal.hpp"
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

Proposal with_drop_in(const TomlEngine& engine, const std::string& main, const Values& common,
                      const Value& program, const Options& options) {
  if (options.remove) return {engine.unregistered()};
  Proposal proposal;
  Values registration = engine.registration({kRuntimeNames.begin(), kRuntimeNames.end()}, common,
                                            {{engine.program_key, program}}, options, proposal);
  // CRI-O would run these in place of the program that we name.
  std::erase_if(registration, [](const auto& item) {
    return contains(item.first, "platform_runtime_paths") || contains(item.first, "inherit_default_runtime");
  });
  const Layer drop_in{fmt::format("{}.d/{}.conf", main, kDropInName), engine.layers[0].table};
  proposal.changes = engine.registered_in(drop_in, registration);
  note_vendors_hooks(proposal);
  return proposal;
}

}  // namespace

Proposal for_crio(const Options& options, const std::string& program) {
  const std::string main = options.config_file.empty() ? "/etc/crio/crio.conf" : options.config_file;
  const TomlEngine engine{layers_of(main, "", {"crio", "runtime"}), "default_runtime", {"runtime_path"}};

  // The runtime that ordinary pods use lends its settings, such as the monitor's path.
  const Values values = engine.without_us();
  Values ordinary;
  for (const std::string& name : Strings{string_at(values, {engine.default_key}), "crun", "runc"}) {
    const Values entry = below(values, {"runtimes", name});
    const bool is_plain = contains(std::array{"", "oci"}, string_at(entry, {"runtime_type"}));
    if (ordinary.empty() && is_plain && !contains(kRuntimeNames, name)) ordinary = entry;
  }
  Proposal proposal = with_drop_in(engine, main, ordinary, {toml_string(program)}, options);
  if (!options.remove) note_low_level_runtime(string_at(ordinary, engine.program_key), proposal);
  proposal.restart = {"restart", "crio"};
  return proposal;
}

Proposal for_podman(const Options& options, const std::string& program) {
  const std::string main =
      options.config_file.empty() ? "/etc/containers/containers.conf" : options.config_file;
  TomlEngine engine{layers_of(main, ".conf", {"engine"}), "runtime", {}};
  if (options.config_file.empty()) {
    engine.layers.insert(engine.layers.begin(), {"/usr/share/containers/containers.conf", {"engine"}, true});
  }
  Proposal proposal = with_drop_in(engine, main, {}, {toml_array({program})}, options);
  if (options.set_as_default) {
    const std::string earlier = string_at(engine.without_us(), {engine.default_key});
    note_low_level_runtime(earlier.empty() && exists("/usr/bin/crun") ? "crun" : earlier, proposal);
  }
  return proposal;
}

}  // namespace accel::configure
