#include "configure/engines/distributions.hpp"
#include "configure/engines/drop_in.hpp"
#include "configure/engines/handlers.hpp"

namespace accel::configure {
namespace {

Proposal with_handlers_kept(const TomlEngine& engine, const std::string& main, const Options& options) {
  Proposal proposal;
  const Values kept = handlers_to_keep(engine, options, proposal);
  const Layer drop_in{fmt::format("{}.d/{}.conf", main, kDropInName), engine.layers[0].table};
  proposal.changes = engine.unregistered(drop_in, kept);
  note_handlers(engine, kept, proposal);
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
  Proposal proposal = options.remove ? with_handlers_kept(engine, main, options)
                                     : with_drop_in(engine, main, ordinary, program, {}, options);
  proposal.low_level_runtime = low_level_runtime;
  // CRI-O reloads into a copy of its configuration, and starts pods from the original. Pods outlive a
  // restart.
  proposal.restart = {"restart", "crio"};
  const Distribution& distribution = find_distribution({.engine = "crio", .distribution = "crio"});
  if (main == distribution.config_file) proposal.cri_socket = distribution.socket;
  return proposal;
}

}  // namespace accel::configure
