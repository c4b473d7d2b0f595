#pragma once

#include <sys/stat.h>

#include <string>
#include <string_view>

#include "sys/fd.hpp"

// Replacing a file so that readers see the old one or the new one, never a part.
namespace accel {

// Keeps the old file's owner and mode. If `path` is a link, the file that it names is replaced.
void replace_file(const std::string& path, std::string_view content);

// For files that must survive a power cut. Also flushes the file and its directory to the disk, and copies
// the owner, mode, ACL and other extended attributes from the file `model`, if that exists.
void save_file(const std::string& path, std::string_view content, const std::string& model);

// These never follow `name`. The new file belongs to the caller, and every user can read it.
void replace_file_in(const Fd& directory, const std::string& name, std::string_view content);
void replace_symlink_in(const Fd& directory, const std::string& name, const std::string& target);

}  // namespace accel
