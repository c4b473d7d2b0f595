#pragma once

#include "inject/image_reader.hpp"
#include "inject/live_container.hpp"
#include "model/steps.hpp"

namespace accel {

// Whether the private directory is a read-only mount. An image cannot fake that.
bool steps_are_done(const Steps& steps, const LiveContainer& container);

[[noreturn]] void refuse_link_at(const std::string& private_directory);

// What the steps need from the host. It is taken before we enter the container's mount namespace.
struct HostFiles {
  std::vector<std::pair<std::string, Fd>> driver_mounts;             // By path in the private directory.
  std::vector<std::pair<std::string, std::string>> further_sources;  // The same, as paths on the host.
  std::vector<GeneratedFile> generated;                              // Each with its content.
};
HostFiles take_host_files(const Steps& steps, bool binds_driver);

// The steps that change the container's files. The private directory must be mounted. The process ends up in
// the container's namespaces, without its capabilities.
void run_file_steps(const Steps& steps, const HostFiles& files, const ImageReport& image,
                    LiveContainer& container);
// The same where nothing else has to be done in between.
void run_file_steps(const Steps& steps, LiveContainer& container);

}  // namespace accel
