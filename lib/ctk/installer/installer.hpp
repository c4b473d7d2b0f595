#pragma once

#include <string>

#include "admin/terminal.hpp"
#include "base/problem.hpp"

// `accel-ctk node`: what the cluster installer's pods do. They run it in their node's mount namespace.
// docs/reference/kubernetes.md describes the steps.
namespace accel::ctk::installer {

struct ClusterOptions {
  std::string release;  // Empty if there is no API server to talk to.
  std::string name_space;
  std::string node;
  std::string pod;
  std::string host;
  std::string port;
  std::string account;  // The folder with the pod's token and the server's certificate.
  std::string ready_label;
  std::string startup_taints;  // Their keys, with blanks between.
  int nodes_at_once = 1;
  int test_seconds = 300;
};

struct Options {
  std::string action;
  std::string pod_root;  // The pod's files, as the node sees them.
  std::string distribution;
  std::string engine_config;
  std::string directory;  // For the programs. Empty for the distribution's.
  std::string policy = "allocations";
  std::string settings;  // As TOML.
  bool set_as_default = false;
  bool replace = false;
  bool is_boot = false;  // The engine has not started yet.
  ClusterOptions cluster;
};

// The exit status of a failed install that has restarted the engine, and so must not be repeated soon.
inline constexpr int kFailedAfterRestart = 3;

// These return the exit status.
int install(const Options& options);
int remove(const Options& options);
// The chart's pre-delete hook: has each installer pod remove the toolkit from its node, and waits for them.
int remove_from_cluster(const ClusterOptions& options);

template <typename... Arguments>
void say(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  print(printable(fmt::format(format, std::forward<Arguments>(arguments)...)) + "\n");
}

}  // namespace accel::ctk::installer
