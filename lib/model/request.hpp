#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/problem.hpp"
#include "model/inventory.hpp"
#include "model/vendor.hpp"

namespace accel {

// One item of a request's list.
struct DeviceName {
  enum class Kind {
    numbers,  // An index, or a range of them.
    pci_address,
    id,  // Or the "0:1" of a slice.
  };
  Kind kind = Kind::id;
  std::string text;  // As typed. A PCI address is in its usual form.
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

// What a container asks of one vendor. It is parsed once, by `parse_request`.
struct Request {
  // `count` is Docker's `--gpus N`, which no variable can say.
  enum class Kind { nothing, driver_only, all, listed, free, count };
  Kind kind = Kind::nothing;
  std::vector<DeviceName> names;
  std::string origin;           // The variable or setting that it came from.
  std::string source;           // ORIGIN=VALUE, for messages.
  std::size_t count = 0;        // The N of free:N, or of a count.
  bool names_modules = false;   // Its numbers are module ids, not indices.
  bool may_be_count = false;    // "0,1" may mean any two, as `docker run --gpus 2` does.
  bool is_default = false;      // Nobody asked, so a host without such devices is no error.
  bool is_typed = false;        // It is known to come from a person, and not from the image.
  bool is_optional = false;     // It means "if there is one", so a driver that does not work is no error.
  bool is_alternative = false;  // Several vendors have it, and the first that can serves it.
  bool is_by_flag = false;      // `docker run --gpus` made it, so it must get a device.
};

// A request for nodes or files besides the devices, such as NVIDIA_IMEX_CHANNELS=0.
struct Switch {
  const SwitchInfo* info = nullptr;
  std::string value;
  Strings words;  // Of the value, in lower case.
  std::string source;
  bool is_typed = false;
  bool is_by_mounts = false;

  [[nodiscard]] bool is_on() const {
    return !words.empty() && !contains(Strings{"disabled", "void", "none"}, words.front());
  }
};

// The part of a container's wishes for one vendor that counts.
struct Admitted {
  std::optional<Request> request;  // Empty if the container asks for nothing, or may not ask.
  std::vector<Switch> switches;
  Problems problems;
};

// What somebody other than the container has decided for one vendor: kubelet, or the engine through CDI.
struct Allocation {
  enum class Enforcement {
    off,      // The container gets this and what it asks for.
    warn,     // The same, with a warning where it asks for more.
    enforce,  // The container gets exactly this.
  };
  Enforcement enforcement = Enforcement::off;
  Problem why_enforced;
  std::string origin;
  bool is_scheduled = false;  // kubelet has made it.
  // A device plugin gives a device to one container, so its ports must be free. Pods can share a DRA claim.
  bool is_exclusive = false;
  bool is_managed = false;     // kubelet hands out this vendor's devices, so our sharing rules do not apply.
  bool only_observes = false;  // A device plugin or exporter, which must leave the ports to the jobs.
  bool is_every_device = false;
  std::vector<DeviceName> names;
  Strings node_paths;
  std::vector<DeviceNumber> node_numbers;
  // Docker 29 added these for `--gpus N`. We take them out and choose N devices ourselves.
  std::vector<DeviceNumber> replaced_nodes;
  std::vector<Switch> switches;  // As the device plugin set them.
  Strings mount_points;          // The same.

  [[nodiscard]] bool is_enforced() const { return enforcement == Enforcement::enforce; }
  [[nodiscard]] bool empty() const {
    return !is_every_device && names.empty() && node_paths.empty() && node_numbers.empty();
  }
};

}  // namespace accel
