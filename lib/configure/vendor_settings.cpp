#include "configure/vendor_settings.hpp"

#include "configure/toml_text.hpp"
#include "model/refusal.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

// One vendor's file. Each key is taken once, so that those left over can be reported.
class Import {
 public:
  Import(const std::string& path, Values& settings)
      : unread_(parse_toml(read_config(path), path)), settings_(settings) {}

  // Whether the file sets `key` to `wanted`.
  bool says(const Key& key, bool wanted) {
    if (!take(key)) return false;
    if (last_.literal != "true" && last_.literal != "false") {
      refuse_type(key, "true or false, without quotes");
    }
    return (last_.literal == "true") == wanted;
  }

  std::optional<std::string> text(const Key& key) {
    if (!take(key)) return std::nullopt;
    if (!last_.literal.starts_with('"')) refuse_type(key, "a string");
    return last_.strings[0];
  }

  Strings list(const Key& key) {
    if (!take(key)) return {};
    if (!last_.literal.starts_with('[')) refuse_type(key, "an array");
    return last_.strings;
  }

  // One of our settings, on account of the key that was taken last.
  void set(const Key& ours, const std::string& literal) { settings_[ours] = {literal, {}, last_.where}; }

  [[noreturn]] void refuse(std::string_view what) const {
    throw Refusal("{}: we cannot honour {}; remove that line to go on without it", last_.where, what);
  }

  // `harmless` are keys about the vendor's own programs and logs.
  void report_the_rest(const Strings& harmless, Strings& notes) {
    for (const auto& [key, value] : unread_) {
      if (contains(harmless, key.back()) || value.literal == "false") continue;
      last_ = value;
      const std::string name = excerpt(toml_key(key));
      if (starts_with_any(key.back(), std::array{"disable-", "ignore-", "no-"})) refuse(name);
      notes.push_back(fmt::format("{}: {} has no counterpart here and was not imported.", value.where, name));
    }
  }

 private:
  bool take(const Key& key) {
    auto entry = unread_.extract(key);
    if (entry) last_ = entry.mapped();
    return !entry.empty();
  }

  [[noreturn]] void refuse_type(const Key& key, std::string_view type) const {
    throw Refusal("{}: {} must be {}", last_.where, key.back(), type);
  }

  Values unread_;
  Value last_;
  Values& settings_;
};

Strings only_those(Strings all, const Strings& allowed) {
  std::erase_if(all, [&](const std::string& name) { return !contains(allowed, name); });
  return all;
}

void import_nvidia_requests(Import& file) {
  const Settings usual;
  if (file.says({"accept-nvidia-visible-devices-envvar-when-unprivileged"}, false)) {
    file.set({"nvidia", "unprivileged_variables"}, "false");
  }
  if (file.says({"accept-nvidia-visible-devices-as-volume-mounts"}, true)) {
    file.set({"nvidia", "volume_mount_requests"}, "true");
  }
  if (file.says({"disable-require"}, true)) file.set({"nvidia", "unmet_requirements"}, toml_string("ignore"));
  if (const Strings names = split(file.text({"swarm-resource"}).value_or(""), ","); !names.empty()) {
    file.set({"nvidia", "swarm_resources"}, toml_array(names));
  }
  const Strings supported = split(lower(file.text({"supported-driver-capabilities"}).value_or("all")), ",");
  const Strings allowed = only_those(usual.nvidia.allowed_driver_capabilities, supported);
  if (!contains(supported, "all") && allowed != usual.nvidia.allowed_driver_capabilities) {
    file.set({"nvidia", "allowed_driver_capabilities"}, toml_array(allowed));
    file.set({"nvidia", "driver_capabilities"},
             toml_array(only_those(usual.nvidia.driver_capabilities, allowed)));
  }
  Strings extras = usual.nvidia_extras;
  if (file.says({"features", "disable-imex-channel-creation"}, true)) {
    std::erase(extras, "imex-creation");
    file.set({"nvidia", "extras"}, toml_array(extras));
  }
  if (file.says({"features", "ignore-imex-channel-requests"}, true)) {
    std::erase(extras, "imex");
    file.set({"nvidia", "extras"}, toml_array(extras));
  }
}

void import_nvidia(Import file, Strings& notes) {
  const std::string cli = "nvidia-container-cli";
  const std::string runtime = "nvidia-container-runtime";
  import_nvidia_requests(file);
  if (const std::string root = file.text({cli, "root"}).value_or(""); !root.empty() && root != "/") {
    file.set({"nvidia", "driver_root"}, toml_string(root));
    // A driver container brings its own nodes; a plain directory of libraries does not.
    if (!exists(root) || exists(root + "/dev")) file.set({"nvidia", "device_root"}, toml_string(root));
  }
  if (file.says({cli, "no-cgroups"}, true)) file.set({"hook", "edit_cgroups"}, "false");

  Strings runtimes = file.list({runtime, "runtimes"});
  std::erase(runtimes, "docker-runc");
  if (!runtimes.empty() && runtimes != Settings{}.runtimes) file.set({"runtimes"}, toml_array(runtimes));
  const auto mode = file.text({runtime, "mode"});
  if (mode == "csv") file.refuse("mode = \"csv\", which is for Tegra");
  if (mode == "cdi") notes.emplace_back("NVIDIA's runtime read CDI files. Ours finds the GPUs on the host.");

  const auto no_compatibility = [&] { file.set({"nvidia", "forward_compatibility"}, "false"); };
  if (file.says({"features", "disable-cuda-compat-lib-hook"}, true)) no_compatibility();
  if (file.text({runtime, "modes", "legacy", "cuda-compat-mode"}) == "disabled") no_compatibility();
  const Strings hooks = file.list({runtime, "modes", "jit-cdi", "nvcdi-disable-hooks"});
  if (contains(hooks, "enable-cuda-compat") || contains(hooks, "all")) no_compatibility();

  file.report_the_rest(
      {"annotation-prefixes", "debug", "default-kind", "environment", "ldcache", "ldconfig", "load-kmods",
       "log-level", "mount-spec-path", "no-pivot", "path", "skip-mode-detection", "spec-dirs", "user"},
      notes);
}

void import_gaudi(Import file, Strings& notes) {
  const std::string runtime = "habana-container-runtime";
  if (file.says({"accept-habana-visible-devices-envvar-when-unprivileged"}, false)) {
    file.set({"gaudi", "unprivileged_variables"}, "false");
  }
  for (const Key& table : {Key{}, Key{"habana-container-cli"}}) {  // Releases differ in where they look.
    if (file.says(table + Key{"mount_accelerators"}, false)) file.set({"gaudi", "device_nodes"}, "false");
    if (file.says(table + Key{"mount_uverbs"}, false)) file.set({"gaudi", "uverbs"}, "false");
  }
  if (file.text({runtime, "mode"}) == "cdi") file.set({"gaudi", "device_nodes"}, "false");
  if (const auto path = file.text({"network-layer-routes", "path"});
      path && path != Settings{}.gaudi_network_file) {
    file.set({"gaudi", "network_file"}, toml_string(*path));
  }
  if (file.says({runtime, "visible_devices_all_as_default"}, true)) {
    file.set({"gaudi", "default_request"}, toml_string("all"));
    notes.emplace_back(
        "With gaudi.default_request = \"all\", a container that asks for nothing gets every card.");
  }
  file.report_the_rest({"accept-habana-visible-devices-as-volume-mounts", "binaries-dir", "debug",
                        "disable-require", "environment", "log_file", "log_level", "path"},
                       notes);
}

void refuse_exclusive_amd_gpus(const std::string& path) {
  const std::string state = join(split(read_config(path), " \t\n"), "");
  if (state.find("\"enabled\":true") != std::string::npos &&
      state.find("\"accessibility\":1") != std::string::npos) {
    throw Refusal(
        "{}: we cannot honour exclusive GPUs; run `amd-ctk gpu-tracker disable` to go on without them", path);
  }
}

std::string as_it_is(std::string_view lines) { return std::string(lines); }

}  // namespace

void import_vendor_settings(const VendorFiles& files, Proposal& proposal) {
  Values imported;
  import_nvidia({files.nvidia, imported}, proposal.notes);
  import_gaudi({files.gaudi, imported}, proposal.notes);
  refuse_exclusive_amd_gpus(files.amd_tracker);
  if (imported.empty()) return;

  Change change{.path = files.ours,
                .original = read_config(files.ours),
                .text = read_config(files.ours),
                .is_public = true};
  const Values ours = parse_toml(change.text, files.ours);
  for (const auto& [key, value] : imported) {
    const auto own = ours.find(key);
    if (own == ours.end()) {
      change.text =
          with_values(change.text, parent(key),
                      {{{key.back()}, {value.literal + "  # from " + printable(value.where)}}}, as_it_is);
      if (is_toml(change.text)) continue;
      throw Refusal(
          "{}: cannot add {} to an inline table; write that table under a [{}] header, and try again",
          files.ours, toml_key(key), key.front());
    } else if (own->second.literal != parse_toml("v = " + value.literal, value.where).at({"v"}).literal) {
      proposal.notes.push_back(fmt::format("{} is kept, though {} would make it {} = {}.", own->second.where,
                                           value.where, toml_key(key), value.literal));
    }
  }
  proposal.changes.insert(proposal.changes.begin(), change);
}

}  // namespace accel::configure
