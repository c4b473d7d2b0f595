#include "configure/engines/containerd_files.hpp"

#include <fnmatch.h>

#include <set>

#include "base/problem.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

constexpr const char* kVersion2Plugin = "io.containerd.grpc.v1.cri";
constexpr const char* kVersion3Plugin = "io.containerd.cri.v1.runtime";

// k0s leaves its file alone once the administrator has deleted the heading.
std::string generator_of(const Distribution& distribution, const std::string& main) {
  const bool is_generated =
      distribution.config_lifetime == Distribution::ConfigLifetime::templates ||
      (distribution.config_lifetime == Distribution::ConfigLifetime::drop_in_folder &&
       (!exists(main) || read_config(main).find(distribution.config_heading) != std::string::npos));
  return is_generated ? std::string(distribution.name) : "";
}

int version_in(const Values& values, int otherwise) {
  const auto found = values.find({"version"});
  return found == values.end() ? otherwise : parse_number<int>(found->second.literal).value_or(0);
}

// containerd would import a backup that matches one of its patterns, so such a backup goes up a directory.
std::string backup_outside(const Strings& patterns, const std::string& path) {
  std::string backup = backup_path(path);
  const auto matches = [&](const std::string& pattern) {
    return ::fnmatch(pattern.c_str(), backup.c_str(), FNM_PATHNAME) == 0;
  };
  while (has(patterns, matches) && backup.rfind('/') > 0) backup[backup.rfind('/')] = '.';
  return backup;
}

// Before version 3, the main file imports only what the generator has merged from this folder.
void add_watched_folder(ContainerdFiles& files) {
  std::vector<Layer>& layers = files.engine.layers;
  const std::string folder = parent_path(layers[0].path) + "/containerd.d";
  std::erase_if(layers, [&](const Layer& layer) { return parent_path(layer.path) == folder; });
  for (Layer& layer : layers) layer.generated = true;
  files.is_watched = true;
  files.drop_in = {fmt::format("{}/{}.toml", folder, kDropInName), table_for(files.version), false,
                   fmt::format("version = {}\n", files.version)};
  for (const std::string& path : files_matching(folder + "/*.toml"))
    layers.push_back(path == files.drop_in->path ? *files.drop_in : Layer{path, table_for(files.version)});
}

}  // namespace

Key table_for(int version) {
  return {"plugins", version >= 3 ? kVersion3Plugin : kVersion2Plugin, "containerd"};
}

std::string containerds_main_file(const std::string& named) {
  const std::string folder = parent_path(named);
  if (named.ends_with(".tmpl")) return folder + "/config.toml";
  if (folder.ends_with("/k0s/containerd.d")) return parent_path(folder) + "/containerd.toml";
  const std::string source = folder + "/containerd-template.toml";
  return file_name(named) == "containerd.toml" && exists(source) ? source : named;
}

ContainerdFiles read_containerd_files(const Distribution& distribution, const std::string& main) {
  ContainerdFiles files{.generator = generator_of(distribution, main)};
  std::vector<Layer>& layers = files.engine.layers;
  layers.push_back({.path = main, .generated = !files.generator.empty(), .skeleton = "version = 2\n"});
  files.version = version_in(parse_toml(original_of(layers[0]), main), 1);
  Strings patterns;
  std::set<std::optional<std::string>> seen{real_path(main)};
  for (std::size_t next = 0; next < layers.size(); ++next) {
    Values values = parse_toml(original_of(layers[next]), layers[next].path);
    const bool names_version_3 = !below(values, table_for(3)).empty();
    layers[next].table = table_for(names_version_3 ? 3 : version_in(values, files.version));
    for (std::string pattern : values[{"imports"}].strings) {
      if (!pattern.starts_with('/')) pattern = fmt::format("{}/{}", parent_path(layers[next].path), pattern);
      patterns.push_back(pattern);
      const std::string ours = fmt::format("{}/{}.toml", parent_path(pattern), kDropInName);
      // Before version 3 an import replaces a plugin's whole section, so a drop-in would erase its settings.
      files.drop_in.reset();
      if (files.version >= 3 && !contains(ours, '*') && ::fnmatch(pattern.c_str(), ours.c_str(), 0) == 0) {
        files.drop_in = {ours, table_for(3), false, fmt::format("version = {}\n", files.version)};
      }
      for (const std::string& path : files_matching(pattern)) {
        if (!seen.insert(real_path(path)).second) continue;
        if (path.ends_with(".accel-backup")) {
          files.imported_backups.push_back(path);
        } else {
          layers.push_back(files.drop_in && path == ours ? *files.drop_in : Layer{path});
        }
      }
    }
  }
  if (!files.generator.empty() &&
      distribution.config_lifetime == Distribution::ConfigLifetime::drop_in_folder)
    add_watched_folder(files);
  for (Layer& layer : layers) layer.backup = backup_outside(patterns, layer.path);
  if (files.drop_in) files.drop_in->backup = backup_outside(patterns, files.drop_in->path);
  return files;
}

void refuse_unusable(const ContainerdFiles& files) {
  const Layer& main = files.engine.layers[0];
  if (main.generated && !exists(main.path)) {
    throw Error("{} does not exist", main.path)
        .with_remedy("start {} once, which writes it", files.generator);
  }
  Values values = parse_toml(original_of(main), main.path);
  const Value& disabled = values[{"disabled_plugins"}];
  for (const char* plugin : {"cri", kVersion2Plugin, kVersion3Plugin}) {
    if (!contains(disabled.strings, plugin)) continue;
    throw Error("{}: disabled_plugins turns off CRI, which is what takes named runtimes", disabled.where)
        .with_remedy("for Kubernetes remove \"{}\" there, and for Docker run `accel-ctk configure docker`",
                     plugin);
  }
  for (const std::string& pattern : values[{"imports"}].strings) {
    if (files.version != 2 || pattern.starts_with('/') || !contains(pattern, '*')) continue;
    throw Error("{}: containerd's releases differ in where they look for \"{}\"", values[{"imports"}].where,
                excerpt(pattern))
        .with_remedy("write it as an absolute path");
  }
  if (files.version < 2 || files.version > 4) {
    throw Error("{} does not say version = 2, 3 or 4", main.path)
        .with_remedy("`containerd config dump` prints its settings in a current form");
  }
}

}  // namespace accel::configure
