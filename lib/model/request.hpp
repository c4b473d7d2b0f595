#pragma once

#include <string>
#include <vector>

#include "model/environment.hpp"
#include "model/inventory.hpp"

namespace accel {

// What a container asks of one vendor.
struct Request {
  std::string source;  // The variable or setting, for messages.
  std::string text;
  bool names_modules = false;  // Its numbers are module ids, not indices.
  bool may_be_count = false;   // "0,1" may mean any two, as `docker run --gpus 2` does.
  bool is_default = false;     // Nobody typed it, so a host that cannot meet it is no error.
  Environment switches;        // The vendor's variables that ask for further nodes.
};

// What somebody other than the container has decided for one vendor: kubelet, or the engine through CDI.
struct Allocation {
  enum class Rule {
    adds,         // The container gets this and what it asks for.
    should_bind,  // The same, with a warning where it asks for more.
    binds,        // The container gets exactly this.
  };
  Rule rule = Rule::adds;
  std::string why_binding;
  std::string origin;
  bool is_scheduled = false;   // The devices are this container's alone, so their ports must be free.
  bool only_observes = false;  // A device plugin or exporter, which must leave the ports to the jobs.
  Strings ids;
  Strings node_paths;
  std::vector<DeviceNumber> node_numbers;
  Environment variables;  // As the device plugin set them.

  // Takes the nodes that the engine has put in the spec and that may be this vendor's.
  void add_listed(const std::vector<Node>& listed, const std::vector<std::string_view>& prefixes) {
    for (const Node& node : listed) {
      if (starts_with_any(node.path, prefixes)) node_numbers.push_back(node.number);
    }
  }

  [[nodiscard]] bool empty() const { return ids.empty() && node_paths.empty() && node_numbers.empty(); }
};

// The decision for one vendor.
struct Grant {
  enum class Ports { none, if_free, required };
  struct Share {
    const Device& device;  // The inventory's.
    Ports ports = Ports::if_free;
  };
  std::string reason;
  bool gives_driver = false;  // True with any device, and for some vendors' `none`.
  std::vector<Share> shares;
  Environment switches;
  Strings driver_capabilities;
};

}  // namespace accel
