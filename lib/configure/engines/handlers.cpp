#include "configure/engines/handlers.hpp"

#include "records/store.hpp"

namespace accel::configure {

// containerd does not tell a runtime which handler a pod named, so one pod keeps them all.
bool pods_use_us(const std::string& engine) {
  return has(RecordStore::roots().read_existing(), [&](const ContainerRecord& record) {
    const bool is_containerds = has(record.state_paths, [](const std::string& path) {
      return path.find("/k8s.io/") != std::string::npos;
    });
    // Only a pod's container is named NAMESPACE/POD/CONTAINER.
    return engine == "containerd" ? is_containerds
                                  : engine == "crio" && !is_containerds && contains(record.name, '/');
  });
}

Options with_pods_considered(Options options) {
  options.keeps_handlers = options.remove && pods_use_us(options.engine);
  return options;
}

Values handlers_to_keep(const TomlEngine& engine, const Options& options, Proposal& proposal) {
  if (!options.keeps_handlers) return {};
  const Values current = engine.in_force();
  const TomlEngine::Programs earlier = engine.programs_in(engine.without_us());
  Values kept;
  for (const auto& [name, program] : engine.programs_in(current)) {
    if (!is_our_runtime(program) || (earlier.contains(name) && !is_our_runtime(earlier.at(name)))) continue;
    proposal.kept_names.push_back(name);
    const Key entry{"runtimes", name};
    for (const auto& [key, value] : below(current, entry)) kept[entry + key] = value;
  }
  return kept;
}

void note_handlers(const TomlEngine& engine, const Values& registration, Proposal& proposal) {
  proposal.handlers = engine.programs_in(registration);
  std::erase_if(proposal.handlers, [](const auto& item) { return !is_our_runtime(item.second); });
}

}  // namespace accel::configure
