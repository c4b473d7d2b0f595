#pragma once

#include "model/vendor.hpp"

namespace accel::ctk {

struct NodeOptions {
  bool loads_modules = false;
  bool makes_nodes = true;
  bool makes_links = true;
  std::string link_directory = "/dev/char";
  bool dry_run = false;
};

// `accel-ctk create-nodes`, for one vendor or, without `only`, for each. Returns a line for each thing done.
Strings create_nodes(const NodeOptions& options, const VendorInfo* only = nullptr);

}  // namespace accel::ctk
