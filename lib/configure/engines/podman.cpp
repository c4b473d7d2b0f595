#include "base/problem.hpp"
#include "configure/engines/drop_in.hpp"
#include "configure/engines/podman_files.hpp"
#include "configure/engines/podman_hook.hpp"
#include "configure/settings_import.hpp"
#include "model/settings.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel::configure {
namespace {

// Podman looks up what a runtime can do, and which flags it gets, by the runtime's name.
Values podman_abilities(const Values& earlier, const std::string& low_level_name, const Strings& ours) {
  Values keys;
  const auto extend = [&](const char* key, const Strings& built_in) {
    Strings names = earlier.contains({key}) ? earlier.at({key}).strings : built_in;
    if (!contains(names, low_level_name)) return;
    for (const std::string& name : ours) {
      if (!contains(names, name)) names.emplace_back(name);
    }
    keys[{key}] = {toml_array(names)};
  };
  extend("runtime_supports_json", {"crun", "runc", "kata", "runsc", "youki", "krun", "ocijail"});
  extend("runtime_supports_nocgroup", {"crun", "krun"});
  for (const auto& flags : below(earlier, {"runtimes_flags", low_level_name})) {
    for (const std::string& name : ours) keys[{"runtimes_flags", name}] = flags.second;
  }
  return keys;
}

// The first path that exists of those that the runtime's entry lists. Without an entry, its name.
std::string podman_low_level_runtime(const TomlEngine& engine) {
  const Values earlier = engine.without_us();
  std::string named = string_at(earlier, {"runtime"});
  for (const auto& entry : below(earlier, {"runtimes", named})) {
    const Strings& paths = entry.second.strings;
    if (const auto path = std::find_if(paths.begin(), paths.end(), exists); path != paths.end())
      named = *path;
  }
  if (is_runc_or_crun(named)) return named;
  return exists("/usr/bin/crun") || exists("/usr/local/bin/crun") ? "crun" : "runc";  // Podman's own order.
}

// What our drop-in holds: the registration, or after a removal the names that stay.
Values drop_in_values(const TomlEngine& engine, const std::string& program, const Options& options,
                      Proposal& proposal) {
  std::string low_level = podman_low_level_runtime(engine);
  Strings names(kRuntimeNames.begin(), kRuntimeNames.end());
  Values values;
  if (!options.remove) {
    values = engine.registration(names, {}, {}, program, options, proposal);
  } else if (!options.names_in_use.empty()) {
    // Only the program that has the running containers' state can stop them.
    const Strings chosen = runtimes_in_settings();
    if (const auto first = std::find_if(chosen.begin(), chosen.end(), is_on_host); first != chosen.end())
      low_level = *first;
    values = engine.kept_entries(options, find_program(low_level, own_path()), proposal);
    names = proposal.kept_names;
  }
  if (!values.empty()) values.merge(podman_abilities(engine.without_us(), file_name(low_level), names));
  return values;
}

// Podman 6 reads our drop-in after a user's own files. So whoever needs other values, or has set some of our
// keys, gets a drop-in of the same name, which Podman reads in its place.
void add_rootless_drop_ins(const Values& for_root, const std::string& program, const Options& options,
                           Proposal& proposal) {
  const TomlEngine engine = podman_6_files("rootless");
  Proposal rootless;
  const Values for_users = drop_in_values(engine, program, options, rootless);
  append(proposal.replaced, rootless.replaced);

  const std::string heading = "# Written by `accel-ctk configure podman`.\n";
  std::map<std::string, std::string> texts;
  for (const std::string& path : matches_of(fmt::format("{}{{,/*}}/{}.conf", kRootlessDropIns, kDropInName)))
    texts[path];
  if (for_users != for_root)
    texts[fmt::format("{}/{}.conf", kRootlessDropIns, kDropInName)] =
        heading + toml_tables({"engine"}, for_users);
  for (const LocalUser& user : for_users.empty() ? std::vector<LocalUser>{} : local_users()) {
    Values values = for_users;
    for (const auto& own : users_own_settings(user)) values.erase(own.first);
    if (values != for_users)
      texts[fmt::format("{}/{}/{}.conf", kRootlessDropIns, user.id, kDropInName)] =
          heading + toml_tables({"engine"}, values);
  }
  const std::string low_level = podman_low_level_runtime(engine);
  texts[fmt::format("{}/podman-rootless.toml", kEnginesDirectory)] =
      options.remove || low_level == proposal.low_level_runtime
          ? ""
          : heading + "runtimes = " + toml_array({low_level}) + "\n";
  for (const auto& [path, text] : texts) proposal.changes.push_back(own_file(path, text));
}

// Empty if there are containers and Podman does not tell.
std::optional<Strings> roots_runtime_names() {
  const bool has_containers = !matches_of("/var/lib/containers/storage/*-containers/*/userdata").empty();
  const auto listed = run_from_path({"podman", "ps", "--all", "--quiet"});
  if (!listed && has_containers) return std::nullopt;
  Strings words = split(listed.value_or(""), "\n");
  if (words.empty()) return Strings{};
  words.insert(words.begin(), {"podman", "container", "inspect", "--format", "{{.OCIRuntime}}"});
  const auto names = run_from_path(words);
  return names ? std::optional(split(*names, "\n")) : std::nullopt;
}

}  // namespace

Proposal for_podman(const Options& options, const std::string& program) {
  const bool is_usual = options.config_file.empty();
  const std::string main = is_usual ? kPodmansFile : options.config_file;
  const int version =
      is_usual ? parse_number<int>(split(version_of("podman") + ".0", ".").front()).value_or(0) : 0;
  const TomlEngine engine = !is_usual      ? podman_files_at(main)
                            : version >= 6 ? podman_6_files("rootful")
                                           : podman_5_files();
  Proposal proposal;
  if (!options.hook) {
    const Values values = drop_in_values(engine, program, options, proposal);
    const Layer drop_in{fmt::format("{}.d/{}.conf", main, kDropInName), {"engine"}};
    proposal.changes =
        options.remove ? engine.unregistered(drop_in, values) : engine.registered_in(drop_in, values);
    proposal.low_level_runtime = podman_low_level_runtime(engine);
    if (!options.remove) note_vendors_hooks(proposal);
    if (version >= 6 || (is_usual && options.remove && values.empty()))
      add_rootless_drop_ins(values, program, options, proposal);
  }
  if (options.hook || options.remove) {
    // Version 4 may not know how to append to a list.
    const auto directories =
        version >= 5 ? std::nullopt : std::optional(podman_hook_directories(engine.without_us()));
    add_podman_hook(main, directories, parent_path(program) + "/accel-container-hook", options, proposal);
  }
  return proposal;
}

Strings podman_names_in_use() {
  if (!is_on_host("podman")) return {};
  const std::optional<Strings> roots = roots_runtime_names();
  // Only a user's own Podman could tell which runtime that user's containers have.
  const bool has_rootless = has(local_users(), [](const LocalUser& user) {
    return !user.find(".local/share/containers/storage/*-containers/*/userdata").empty();
  });
  Strings names = roots.value_or(Strings{});
  if (roots && !has_rootless) return names;
  names.insert(names.end(), kRuntimeNames.begin(), kRuntimeNames.end());
  if (has_rootless) names.emplace_back(kRuntimeProgram);
  return names;
}

}  // namespace accel::configure
