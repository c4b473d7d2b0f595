#pragma once

#include <sys/types.h>

#include <optional>

#include "configure/engines/engine.hpp"

namespace accel::configure {

// What Docker's process and its unit say. Docker merges its flags with its file.
struct DockerDaemon {
  bool is_rootless = false;
  pid_t pid = 0;  // 0 if it does not run.
  Strings words;  // The running command line, and then the unit's.
  std::string config_file;
  std::string run_directory;
  std::string usual_data_root;

  [[nodiscard]] Strings values_of(const std::string& flag) const;
  // Empty if the flag is not given.
  [[nodiscard]] std::string value_of(const std::string& flag) const;
  // The programs that --add-runtime names.
  [[nodiscard]] std::map<std::string, std::string> added_runtimes() const;
  // Whether the hook for --gpus was installed after Docker started, which is when it looks for that.
  [[nodiscard]] bool has_missed_gpus_hook() const;
};

bool has_rootless_docker();
// Root's, or the caller's own. Empty if the options name a file that this daemon does not read.
std::optional<DockerDaemon> find_docker_daemon(const Options& options);

// From the containers' own files, so Docker need not run.
Strings docker_names_in_use(const DockerDaemon& daemon);

// docker_reload.cpp

// Whether it runs with the runtimes and the default that its file and flags name. Empty if it does not
// answer.
std::optional<bool> has_loaded_runtimes(const DockerDaemon& daemon);
// Makes a running Docker take those, and checks it. No container stops. Returns the command that it ran.
std::string reload_docker(const DockerDaemon& daemon);
// Puts the file back if a run was killed in the middle of that.
void finish_docker_reload(const DockerDaemon& daemon);

}  // namespace accel::configure
