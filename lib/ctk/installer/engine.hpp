#pragma once

#include "configure/engines/distributions.hpp"
#include "ctk/installer/cluster.hpp"

namespace accel::ctk::installer {

// The node's containerd or CRI-O. A change of its files leads to one restart, wherever a pod is killed.
class Engine {
 public:
  Engine(const Options& options, const configure::Distribution& distribution, Cluster& cluster);

  [[nodiscard]] bool is_registered() const;
  [[nodiscard]] bool runs_our_pods() const;
  // By this attempt, or by one that was killed.
  [[nodiscard]] static bool was_changed();

  // These write the files, in this node's turn.
  void add_registration() { change(registration_); }
  void remove_registration() { change(removal_); }
  // Before anything else changes the files.
  static void expect_change();

  // Restarts it if it has not loaded its files, and then checks that it has.
  void load_registration() { load(registration_); }
  void load_removal() { load(removal_); }
  void restart_if_changed();

 private:
  void change(configure::Options options);
  void load(const configure::Options& options);

  const configure::Distribution& distribution_;
  Cluster& cluster_;
  configure::Options registration_;
  configure::Options removal_;
};

}  // namespace accel::ctk::installer
