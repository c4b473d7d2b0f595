#include "configure/engines/podman_hook.hpp"

#include "base/problem.hpp"
#include "configure/edit/lines.hpp"
#include "oci/json.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

constexpr const char* kUsualHookDirectory = "/usr/share/containers/oci/hooks.d";

std::string hook_file(const std::string& hook) {
  return fmt::format(R"({{
  "version": "1.0.0",
  "hook": {{"path": {}, "args": ["accel-container-hook", "precreate"]}},
  "when": {{"always": true}},
  "stages": ["precreate"]
}}
)",
                     to_text(hook));
}

}  // namespace

std::string podman_hook_drop_in(const std::string& main) {
  return fmt::format("{}.d/{}-hook.conf", main, kDropInName);
}

Strings misplaced_hook_files() {
  Strings paths = files_matching("/etc/containers/oci/hooks.d/*.json");
  append(paths, files_matching(std::string(kUsualHookDirectory) + "/*.json"));
  std::erase_if(paths, [](const std::string& path) {
    const std::string text = read_attribute(path);
    return text.find("accel-container-hook") == std::string::npos ||
           text.find("\"precreate\"") == std::string::npos;
  });
  return paths;
}

Strings podman_hook_directories(const Values& engine) {
  return engine.contains({"hooks_dir"}) ? engine.at({"hooks_dir"}).strings : Strings{kUsualHookDirectory};
}

void add_podman_hook(const std::string& main, const std::optional<Strings>& directories,
                     const std::string& hook, const Options& options, Proposal& proposal) {
  const std::string directory = parent_path(main) + "/accel-hooks.d";
  const Layer drop_in{podman_hook_drop_in(main), {"engine"}};
  const Change file =
      own_file(directory + "/accel-container-hook.json", options.remove ? "" : hook_file(hook));
  if (options.remove) {
    append(proposal.changes, {restoration(drop_in), file});
  } else {
    Strings all = directories.value_or(Strings{});
    if (!contains(all, directory)) all.push_back(directory);
    const Values ours{
        {{"hooks_dir"},
         {directories ? toml_array(all) : fmt::format("[{}, {{append = true}}]", toml_string(directory))}}};
    append(proposal.changes,
           {file, edit_of(drop_in, with_values(original_of(drop_in), drop_in.table, ours, fenced))});
  }
  if (!options.config_file.empty()) return;
  for (const std::string& path : misplaced_hook_files()) {
    proposal.notes.push_back(path +
                             " names our precreate hook, which breaks `podman build` and CRI-O. Delete it.");
  }
}

}  // namespace accel::configure
