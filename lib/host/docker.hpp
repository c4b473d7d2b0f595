#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/facts.hpp"

namespace accel {

// What Docker's hostconfig.json says of a container, and its spec does not.
struct DockerOptions {
  std::optional<GpusFlag> gpus;  // Empty unless there is exactly one request for GPUs.
  bool restarts = false;
  Strings cdi_names;  // The spec shows a CDI file only if that has a hook.
};

// The file is Docker's private one, so whatever we cannot read counts as absent.
DockerOptions parse_docker_options(std::string_view text);
DockerOptions read_docker_options(const std::string& directory);

}  // namespace accel
