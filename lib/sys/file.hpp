#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sys/fd.hpp"

// Files of the host, whose paths are trusted. For a container's, see sys/tree.hpp.
namespace accel {

inline constexpr std::size_t kLargestFile = std::size_t{16} << 20U;

Fd open_file(const std::string& path, int flags);
// Empty if there is none.
Fd find_directory(const std::string& path, int more_flags = 0);

// These refuse anything above kLargestFile. `name` is for messages.
std::string read_all(int descriptor, std::string_view name, std::size_t limit = kLargestFile);
std::string read_file(const std::string& path);
std::optional<std::string> read_if_present(const std::string& path);

// A sysfs or procfs file without its final newline. Empty if it cannot be read, as when its device is gone.
std::string read_attribute(const std::string& path, int directory = AT_FDCWD);

// Sorted, without "." and "..". Empty if the directory cannot be read.
// `wanted` avoids copying and sorting the thousands of names in a library directory.
using NameFilter = std::function<bool(std::string_view)>;
std::vector<std::string> list_directory(const std::string& path, const NameFilter& wanted = {});
std::vector<std::string> list_directory(const Fd& directory, const NameFilter& wanted = {},
                                        std::size_t most = SIZE_MAX);

// The paths that match a shell pattern, which may have braces.
std::vector<std::string> matches_of(const std::string& pattern);

std::optional<struct stat> status(const std::string& path);
struct stat status(const Fd& file);
bool exists(const std::string& path);
bool is_same_file(const struct stat& left, const struct stat& right);
std::optional<std::string> real_path(const std::string& path);
std::optional<std::string> link_target(const std::string& path, int directory = AT_FDCWD);
// The file that a chain of links ends at, whether or not it exists.
std::string final_target(const std::string& path);

// With its parents.
void make_directories(const std::string& path);
// Says whether there was such a file.
bool remove_if_present(const std::string& path);

void write_all(int descriptor, std::string_view content, std::string_view name);
// For messages. A failure is ignored, because there is nowhere to report it.
void write_line(int descriptor, const std::string& text);

}  // namespace accel
