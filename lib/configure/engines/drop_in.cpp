#include "configure/engines/drop_in.hpp"

#include "base/problem.hpp"
#include "configure/engines/handlers.hpp"
#include "sys/file.hpp"

namespace accel::configure {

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
  note_handlers(engine, registration, proposal);
  note_vendors_hooks(proposal);
  return proposal;
}

}  // namespace accel::configure
