#pragma once

#include <utility>

#include "model/vendor.hpp"

namespace accel {

// The devices of a user whose engine runs the container under the user's own ids and cgroup. Such a container
// can open no more than the user can, so this is about giving the right devices and not about denying others.
class Caller {
 public:
  // `job` holds Slurm's variables, if the caller runs in a job.
  explicit Caller(Environment job) : job_(std::move(job)) {}

  // Withholds what the caller may not open, or what Slurm has not granted.
  void restrict(const Vendor& vendor, Inventory& inventory, Strings& warnings);

  // Fits Slurm's indices to what the container sees, and warns where the user will have expected otherwise.
  void complete(Plan& plan, bool has_own_dev) const;

 private:
  Environment job_;
  Strings own_nodes_;  // One for each device that is the caller's.
  std::string last_withheld_;
  bool shares_node_unconstrained_ = false;  // Then Slurm's indices count the whole node.
};

}  // namespace accel
