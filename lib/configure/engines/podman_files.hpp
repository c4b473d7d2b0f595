#pragma once

#include "configure/engines/toml_engine.hpp"
#include "configure/local_users.hpp"

// Which files Podman reads. Up to version 5, each level is followed by its own drop-ins. Version 6 reads one
// main file, and then the drop-ins of all levels in the order of their names.
namespace accel::configure {

inline constexpr const char* kPodmansFile = "/etc/containers/containers.conf";
inline constexpr const char* kRootlessDropIns = "/etc/containers/containers.rootless.conf.d";

// These leave out the hook's drop-in, and the copies of ours for rootless users.

// `main` and the drop-ins beside it.
TomlEngine podman_files_at(const std::string& main);
TomlEngine podman_5_files();
// `audience` is "rootful" or "rootless".
TomlEngine podman_6_files(const std::string& audience);

// The [engine] settings that apply to this user alone under version 6.
Values users_own_settings(const LocalUser& user);

}  // namespace accel::configure
