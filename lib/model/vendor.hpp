#pragma once

#include <string_view>
#include <vector>

#include "model/container.hpp"
#include "model/plan.hpp"
#include "model/request.hpp"
#include "model/settings.hpp"

namespace accel {

// Whether discovery must learn every name, even those that no start needs or that only the vendor's library
// knows, which is slow.
enum class Names { needed, all };

// All that a vendor consults to say what a grant needs.
struct Situation {
  const Settings& settings;
  const Container& container;
  const Inventory& inventory;
  const Grant& grant;
};

// How vendors differ. Everything else is shared.
struct Vendor {
  using Words = std::vector<std::string_view>;

  std::string_view name;   // In settings and output.
  std::string_view title;  // In sentences.
  VendorSettings Settings::*settings = nullptr;

  std::string_view devices_variable;
  std::string_view modules_variable;
  std::string_view pci_variable;
  std::string_view capabilities_variable;
  Words switch_variables;
  Words driver_capabilities;
  std::string_view request_mount_directory;
  std::string_view request_mount_switch;  // What mounts below imex/ there stand for.
  std::string_view swarm_id_prefix;       // Claims any Swarm resource whose ids start so.
  // Its libraries must match the kernel module, so images have none and `none` is a request for them.
  bool driver_comes_from_host = false;
  // Its runtime counts only the devices that the caller's cgroup allows.
  bool indices_skip_denied = false;

  std::string_view cdi_kind;
  std::string_view resource_prefix;  // Of its Kubernetes device plugin's resources.
  std::string_view dra_driver;
  Words id_prefixes;
  Words node_prefixes;
  Words hook_names;  // The vendor's own OCI hooks, whose job we take over.

  // `mentioned` is the text of the request and the allocation, which may hold names that files cannot tell.
  Inventory (*discover)(const Settings& settings, std::string_view mentioned, Names names) = nullptr;
  // Adds what the granted devices need besides their own nodes and the control nodes.
  void (*add_needs)(const Situation& situation, Plan& plan) = nullptr;
  // What the vendor's own CDI files call a device besides its index.
  Strings (*cdi_names)(const Device& device) = nullptr;
};

}  // namespace accel
