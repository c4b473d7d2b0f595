#pragma once

#include <optional>

#include "configure/engines/distributions.hpp"
#include "configure/engines/toml_engine.hpp"

namespace accel::configure {

// containerd's main file and its imports, in the order that it merges them.
struct ContainerdFiles {
  TomlEngine engine{.default_key = "default_runtime_name", .program_key{"options", "BinaryName"}};
  int version = 1;
  std::string generator;  // The distribution, if it writes the main file at every start.
  std::optional<Layer> drop_in;
  bool is_watched = false;  // The generator merges `drop_in` itself, and restarts containerd when it changes.
  Strings imported_backups;  // An earlier release could leave them where a pattern matches.
};

// People name the file that they know, which may be a template, its product or a drop-in.
std::string containerds_main_file(const std::string& named);
ContainerdFiles read_containerd_files(const Distribution& distribution, const std::string& main);
void refuse_unusable(const ContainerdFiles& files);

// The table that holds `runtimes` in a file of that version.
Key table_for(int version);

}  // namespace accel::configure
