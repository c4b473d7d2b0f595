#pragma once

#include <optional>
#include <string>

#include "model/vendor.hpp"
#include "scheduler/kubelet_record.hpp"

namespace accel {

// What kubelet has decided for one container of a pod. docs/kubernetes-policy.md explains the rules.
class Kubelet {
 public:
  Kubelet(const Settings& settings, const Container& container, const Pod& pod);

  [[nodiscard]] Allocation allocation(const Vendor& vendor) const;

  // kubelet forgets a plugin that is down for long, and after a reboot pods can start before it does. A mark
  // on disk keeps its devices from being free for all in between.
  void remember_owner(const Vendor& vendor) const;

 private:
  [[nodiscard]] bool is_registered(const Vendor& vendor) const;
  [[nodiscard]] std::string why_binding(const Vendor& vendor) const;
  [[nodiscard]] bool is_trusted() const;

  const Settings& settings_;
  const Container& container_;
  const Pod& pod_;
  std::string size_failure_;             // Set if the record is too large to read.
  std::optional<KubeletRecord> record_;  // Empty if it cannot be read.
  Strings registry_;                     // The sockets of DRA drivers and other kubelet plugins.
};

}  // namespace accel
