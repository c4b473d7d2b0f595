#pragma once

#include <map>
#include <string>
#include <vector>

#include "inject/link_decision.hpp"
#include "loader/cache.hpp"
#include "sys/tree.hpp"

namespace accel {

inline constexpr const char* kLinkerCachePath = "/etc/ld.so.cache";

std::string musl_path_file();

// The only files whose content the reader of the image may choose.
Strings loader_file_paths();

// New contents, by path, that make glibc's and musl's loaders find `ours` before the image's libraries, now
// and after an `ldconfig`. A file of glibc's that is right already is left out.
std::map<std::string, std::string> edit_loader_files(const std::string& private_directory,
                                                     const std::vector<LinkedLibrary>& ours,
                                                     const LinkerCache& images, const Tree& rootfs);

// The same for libraries that are outside our private directory.
std::map<std::string, std::string> edit_loader_files_for(const std::vector<LinkedLibrary>& libraries,
                                                         const LinkerCache& images, const Tree& rootfs);

}  // namespace accel
