#pragma once

#include "ctk/installer/installer.hpp"

namespace accel::ctk::installer {

// One node's dealings with its cluster. Without a release, each of them does nothing.
class Cluster {
 public:
  explicit Cluster(ClusterOptions options) : options_(std::move(options)) {}

  // A DaemonSet starts on every new node at once, so a node takes a lease before it changes what pods run on.
  void wait_for_turn();
  // A pod that was killed may have left its lease behind.
  void resume_turn();
  void end_turn();

  void set_ready(bool is_ready) const;
  void lift_startup_taints() const;
  // Starts a pod on this node through kubelet, the engine and our runtime, and throws unless it succeeds.
  void run_test_pod() const;

 private:
  [[nodiscard]] bool is_absent() const { return options_.release.empty(); }
  bool take_lease(const std::string& name);

  ClusterOptions options_;
  std::string lease_;
  std::string lease_uid_;
};

}  // namespace accel::ctk::installer
