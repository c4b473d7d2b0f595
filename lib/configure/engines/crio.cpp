#include "configure/engines/drop_in.hpp"

namespace accel::configure {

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

}  // namespace accel::configure
