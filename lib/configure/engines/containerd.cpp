#include "base/problem.hpp"
#include "configure/edit/lines.hpp"
#include "configure/engines/containerd_files.hpp"
#include "configure/engines/distributions.hpp"
#include "configure/engines/handlers.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

constexpr const char* kShim = "io.containerd.runc.v2";
constexpr const char* kBaseTemplate = "{{ template \"base\" . }}\n";

// The settings of the runtime that ordinary pods use, such as SystemdCgroup.
Values ordinary_runtime(const Values& values) {
  const std::string name = string_at(values, {"default_runtime_name"});
  Values entry = below(values, {"runtimes", name});
  if (string_at(entry, {"runtime_type"}) != kShim) entry.clear();
  // A vendor's runtime is often the default, and often the only one. What it leaves unsaid comes from runc's
  // table.
  const std::string program = string_at(entry, {"options", "BinaryName"});
  if (entry.empty() || contains(kRuntimeNames, name) || is_vendors_runtime(program)) {
    if (!is_runc_or_crun(program)) entry.erase({"options", "BinaryName"});
    entry.merge(below(values, {"runtimes", "runc"}));
  }
  // `containerd config default` spells out some twenty empty values, which mean the same when left out.
  std::erase_if(entry, [](const auto& item) {
    return contains(std::array{"\"\"", "[]", "0", "false"}, item.second.literal);
  });
  return entry;
}

// The last file with a section for the plugin is the one that counts, whether sections merge or not.
const Layer& deciding_layer(const std::vector<Layer>& layers) {
  const auto found = std::find_if(layers.rbegin(), layers.rend(), [](const Layer& layer) {
    return mentions(original_of(layer), {layer.table[0], layer.table[1]});
  });
  return found == layers.rend() ? layers.front() : *found;
}

Change template_edit(const ContainerdFiles& files, const std::string& name, const std::string& tables) {
  const Layer file{.path = parent_path(files.engine.layers[0].path) + '/' + name, .skeleton = kBaseTemplate};
  Change change = restoration(file);
  if (!tables.empty())
    change.text = unless_only_moved(read_config(file.path), with_fenced(change.original, tables));
  return change;
}

// A template can add tables to the generated ones, but containerd does not start if it repeats one.
Change registered_in_template(const ContainerdFiles& files, const Values& registration,
                              const Proposal& proposal) {
  if (registration.contains({files.engine.default_key}) || !proposal.replaced.empty()) {
    throw Error("this {0} imports no drop-ins, so only it can set a default or replace a runtime",
                files.generator)
        .with_remedy(
            "upgrade it, or take the other runtime out of its template, install "
            "accel-container-toolkit-compat and start {0} with --default-runtime nvidia",
            files.generator);
  }
  return template_edit(files, files.version >= 3 ? "config-v3.toml.tmpl" : "config.toml.tmpl",
                       replace_all(toml_tables(table_for(files.version), registration), "{{", "{{`{{`}}"));
}

void clear_templates(const ContainerdFiles& files, Proposal& proposal) {
  if (files.generator.empty() || files.is_watched) return;
  for (const char* name : {"config.toml.tmpl", "config-v3.toml.tmpl"}) {
    proposal.changes.push_back(template_edit(files, name, ""));
  }
}

Layer target_of(const ContainerdFiles& files) {
  return files.drop_in.value_or(deciding_layer(files.engine.layers));
}

// `earlier` is what containerd had without us.
void add_entries(const ContainerdFiles& files, Values registration, const Values& earlier,
                 Proposal& proposal) {
  const Layer target = target_of(files);
  note_handlers(files.engine, registration, proposal);
  if (target.generated) {
    proposal.changes = {registered_in_template(files, registration, proposal)};
    return;
  }
  // In containerd 1, naming any runtime takes the built-in runc away.
  const Key runc{"runtimes", "runc"};
  if (files.version == 2 && !files.is_watched && !mentions(original_of(target), target.table + runc)) {
    registration[runc + Key{"runtime_type"}] = {toml_string(kShim)};
    for (const auto& [key, value] : below(earlier, runc)) registration[runc + key] = value;
  }
  proposal.changes = files.engine.registered_in(target, registration);
  clear_templates(files, proposal);
}

void add_removal(const ContainerdFiles& files, const Options& options, Proposal& proposal) {
  const Values kept = handlers_to_keep(files.engine, options, proposal);
  if (!kept.empty()) return add_entries(files, kept, files.engine.without_us(), proposal);
  append(proposal.changes, files.engine.unregistered());
  clear_templates(files, proposal);
}

void add_registration(const ContainerdFiles& files, const Options& options, const std::string& program,
                      Proposal& proposal) {
  const TomlEngine& engine = files.engine;
  refuse_unusable(files);
  if (options.enables_cdi && options.imports_replace_sections) {
    throw Error("we do not turn CDI on in containerd 1")
        .with_remedy(
            "set enable_cdi = true in its CRI plugin's table, or upgrade to containerd 2, where it is on");
  }

  const Layer target = target_of(files);
  const bool hides_other_files = options.imports_replace_sections && files.version == 2 && !files.is_watched;
  const Values earlier = hides_other_files ? TomlEngine{{target}}.without_us() : engine.without_us();
  const Values ordinary = ordinary_runtime(earlier);
  proposal.low_level_runtime = string_at(ordinary, engine.program_key);
  Strings names(kRuntimeNames.begin(), kRuntimeNames.end());
  if (target.generated) std::erase(names, "nvidia");
  const Values fixed{{{"runtime_type"}, {toml_string(kShim)}}};
  add_entries(files, engine.registration(names, ordinary, fixed, program, options, proposal), earlier,
              proposal);
  if (!target.generated) return;
  proposal.notes.push_back(fmt::format(
      "{} registers the name nvidia itself, for the nvidia-container-runtime on its PATH. The package "
      "accel-container-toolkit-compat makes that ours.",
      files.generator));
}

// Release 0.1.0 registered there on every distribution but k3s and RKE2.
void remove_from_usual_file(Proposal& proposal) {
  const Distribution usual;
  const std::string path(usual.config_file);
  if (read_config(path).find(kRuntimeProgram) != std::string::npos)
    add_removal(read_containerd_files(usual, path), {}, proposal);
}

}  // namespace

Proposal for_containerd(const Options& options, const std::string& program) {
  Options complete = options;
  if (!complete.config_file.empty()) complete.config_file = containerds_main_file(complete.config_file);
  const Distribution& distribution = find_distribution(complete);
  if (!complete.remove) refuse_unchangeable(distribution);
  complete = with_boot_flags(distribution, complete);
  const ContainerdFiles files =
      read_containerd_files(distribution, complete.config_file.empty() ? std::string(distribution.config_file)
                                                                       : complete.config_file);

  const std::string unit(distribution.unit);
  Proposal proposal{.obsolete = files.imported_backups,
                    .restart{contains(unit, '*') ? "try-restart" : "restart", unit}};
  if (files.is_watched) {
    proposal.restart.clear();
    proposal.notes.push_back(files.generator +
                             " restarts containerd by itself within seconds. Running pods go on.");
  }
  if (files.is_watched && files.version == 2 && !complete.remove) {
    proposal.notes.emplace_back(
        "k0s 1.36 does not start with a drop-in of version 2. Run this with --remove before that upgrade, "
        "and again after it.");
  }
  if (complete.remove) {
    add_removal(files, complete, proposal);
    const bool has_own_file = distribution.config_file != Distribution{}.config_file;
    if (complete.config_file.empty() && has_own_file &&
        distribution.config_lifetime != Distribution::ConfigLifetime::templates)
      remove_from_usual_file(proposal);
  } else {
    add_registration(files, complete, program, proposal);
  }
  add_node_changes(distribution, complete, program, proposal);
  return proposal;
}

}  // namespace accel::configure
