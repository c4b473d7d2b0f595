#include "configure/engines/podman_files.hpp"

#include "base/problem.hpp"
#include "configure/engines/drop_in.hpp"
#include "configure/engines/podman_hook.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

constexpr const char* kPackagedFile = "/usr/share/containers/containers.conf";

bool is_our_drop_in(const std::string& path) { return file_name(path).starts_with(kDropInName); }

Values engine_settings(const std::string& text, const std::string& path) try {
  return below(parse_toml(text, path), {"engine"});
} catch (const Error&) {
  return {};  // One user's broken file must not stop root.
}

}  // namespace

TomlEngine podman_files_at(const std::string& main) {
  TomlEngine engine{layers_of(main, ".conf", {"engine"}), "runtime", {}};
  std::erase_if(engine.layers, [&](const Layer& layer) { return layer.path == podman_hook_drop_in(main); });
  return engine;
}

TomlEngine podman_5_files() {
  TomlEngine engine = podman_files_at(kPodmansFile);
  engine.layers.insert(engine.layers.begin(), {kPackagedFile, {"engine"}, true});
  return engine;
}

TomlEngine podman_6_files(const std::string& audience) {
  // Of two drop-ins with one name, only the later folder's is read.
  std::map<std::string, Layer> drop_ins;
  for (const std::string level : {"/usr/share", "/etc"}) {
    for (const std::string& infix : Strings{"", "." + audience}) {
      for (const std::string& path :
           files_matching(fmt::format("{}/containers/containers{}.conf.d/*.conf", level, infix))) {
        if (path == podman_hook_drop_in(kPodmansFile) || (!infix.empty() && is_our_drop_in(path))) continue;
        drop_ins[file_name(path)] = {path, {"engine"}, level != "/etc"};
      }
    }
  }
  const bool has_own_main = exists(kPodmansFile);
  TomlEngine engine{
      {{has_own_main ? kPodmansFile : kPackagedFile, {"engine"}, !has_own_main}}, "runtime", {}};
  for (const auto& drop_in : drop_ins) engine.layers.push_back(drop_in.second);
  return engine;
}

Values users_own_settings(const LocalUser& user) {
  Values values;
  for (const std::string& path : user.find(".config/containers/containers.conf{,.d/*.conf}"))
    values.merge(engine_settings(user.read(path), path));
  for (const std::string& path : files_matching(fmt::format("{}/{}/*.conf", kRootlessDropIns, user.id))) {
    if (!is_our_drop_in(path)) values.merge(engine_settings(read_attribute(path), path));
  }
  return values;
}

}  // namespace accel::configure
