#pragma once

#include "configure/engines/toml_engine.hpp"

// Podman's precreate hook. Buildah and CRI-O fail on that stage, and they read the usual hook directories, so
// the hook gets a directory that only Podman's `hooks_dir` names.
namespace accel::configure {

// `main` is the path of containers.conf.
std::string podman_hook_drop_in(const std::string& main);

// `engine` holds Podman's [engine] settings without ours.
Strings podman_hook_directories(const Values& engine);

// Turns the hook on, or off with `options.remove`. Our `hooks_dir` repeats `directories`, and without them it
// appends to the list in force.
void add_podman_hook(const std::string& main, const std::optional<Strings>& directories,
                     const std::string& hook, const Options& options, Proposal& proposal);

// Files that list our precreate hook in the directories that Buildah and CRI-O read.
Strings misplaced_hook_files();

}  // namespace accel::configure
