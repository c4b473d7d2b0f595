#pragma once

#include "ctk/installer/installer.hpp"

// The installer's own files on a node. `options.directory` is set. Each install_ function has the journal
// remember what it changes.
namespace accel::ctk::installer {

// Refuses the settings in the options if they are wrong. It changes nothing.
void check_settings(const Options& options);
// Refuses if they are not valid together with the node's own.
void install_settings(const Options& options);
// Whether the last install made us the default runtime.
bool was_set_as_default();

bool programs_differ(const Options& options);
void install_programs(const Options& options);

bool has_our_files(const Options& options);
void remove_our_files(const Options& options);
// Leaves a unit that runs the removal again, before the engine starts.
void remove_at_next_boot(const Options& options);
void cancel_removal_at_boot();

// A program may be larger than read_file allows.
std::string read_whole(const std::string& path);
void remove_file_or_empty_folder(const std::string& path);

}  // namespace accel::ctk::installer
