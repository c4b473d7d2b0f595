#include "app/low_level_runtime.hpp"

#include <cstdlib>

#include "base/problem.hpp"
#include "host/settings/file.hpp"
#include "records/runtime_record.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"
#include "sys/process.hpp"

namespace accel {
namespace {

std::optional<std::string> first_installed(const Strings& runtimes) {
  const std::string path =
      own_path() + ":/usr/libexec/crio";  // CRI-O's own packages keep both runtimes there.
  for (const std::string& runtime : runtimes) {
    if (std::string found = find_program(runtime, path); !found.empty()) return found;
  }
  return std::nullopt;
}

// --root comes first, because the author of a pod may be allowed to add annotations.
std::string engine_of(const RuntimeCall& call, const Json& annotations) {
  const std::string root = file_name(call.state_root);
  if (root == "moby") return "docker";
  if (root == "k8s.io") return "containerd";
  const Json& manager = at(annotations, "io.container.manager");
  if (manager == "cri-o" || root == "crun") return "crio";
  return manager == "libpod" ? "podman" : "";
}

// What `accel-ctk configure` found in the engine's files, then the runtime that --root is named after, then
// the defaults.
Strings engines_runtimes(const std::string& engine, const RuntimeCall& call) {
  Strings runtimes =
      engine == "podman" && is_rootless() ? load_engine_runtimes("podman-rootless") : Strings{};
  if (!engine.empty()) append(runtimes, load_engine_runtimes(engine));
  if (file_name(call.state_root) == "crun") runtimes.emplace_back("crun");
  append(runtimes, Settings{}.runtimes);
  return runtimes;
}

}  // namespace

std::string find_low_level_runtime(const Strings& runtimes) {
  if (const auto found = first_installed(runtimes)) return *found;
  throw Error("cannot find {}", join(runtimes, " or "))
      .with_remedy("install one, or give its path in the setting runtimes");
}

std::string runtime_for_new_container(const RuntimeCall& call, const Spec& spec, const SettingsFile& file) {
  if (file.sets_runtimes()) return find_low_level_runtime(file.settings.runtimes);
  const std::string engine = engine_of(call, spec["annotations"]);
  Strings runtimes = engines_runtimes(engine, call);
  // Only crun knows Podman's `--group-add keep-groups`.
  if ((engine.empty() || engine == "podman") && !spec["annotations/run.oci.keep_original_groups"].is_null()) {
    std::erase_if(runtimes, [](const std::string& runtime) { return file_name(runtime) != "crun"; });
    append(runtimes, {"crun", "runc"});
  }
  if (const auto found = first_installed(runtimes)) return *found;
  return find_low_level_runtime(Settings{}.runtimes);
}

std::string runtime_without_record(const RuntimeCall& call) {
  const SettingsFile file = load_settings({});  // The vendors' keys do not matter here.
  Strings runtimes = file.sets_runtimes() ? file.settings.runtimes : Strings{};
  append(runtimes, engines_runtimes(engine_of(call, {}), call));
  if (const auto owner = runtime_with_state(call)) {
    // runc cannot read crun's state, nor crun runc's. A runtime with any other name may be a build of either.
    const std::string other = *owner == "runc" ? "crun" : "runc";
    std::erase_if(runtimes,
                  [&](const std::string& runtime) { return file_name(runtime).starts_with(other); });
    std::stable_partition(runtimes.begin(), runtimes.end(), [&](const std::string& runtime) {
      return file_name(runtime).find(*owner) != std::string::npos;
    });
  }
  return find_low_level_runtime(runtimes);
}

bool is_usual_runtime(const std::string& program) {
  return contains(Settings{}.runtimes, file_name(program)) &&
         first_installed({file_name(program)}) == program;
}

bool is_gvisor(const std::string& program) {
  return file_name(program).starts_with("runsc") ||
         file_name(real_path(program).value_or("")).starts_with("runsc");
}

}  // namespace accel
