#pragma once

#include <optional>
#include <string>

#include "base/problem.hpp"
#include "loader/cache.hpp"
#include "loader/elf.hpp"
#include "model/steps.hpp"

namespace accel {

// The tree that holds a driver's files: the host's /, or a driver container's. Paths given to it are as
// that tree sees them; paths that come back are the host's.
class DriverRoot {
 public:
  explicit DriverRoot(const std::string& root);

  [[nodiscard]] const std::string& path() const { return root_; }
  // The reverse of `resolve`.
  [[nodiscard]] std::string inside(const std::string& host_path) const;

  // With links followed inside the tree. Empty if there is no such file.
  [[nodiscard]] std::optional<std::string> resolve(const std::string& path) const;
  // The first of `directories` that has it.
  [[nodiscard]] std::optional<std::string> find(const Strings& directories, const std::string& name) const;
  // Those that exist, each once.
  [[nodiscard]] Strings resolve_all(const Strings& directories) const;
  [[nodiscard]] LinkerCache linker_cache() const;
  // The directories that its linker cache mentions, with the system's last.
  [[nodiscard]] Strings cached_directories() const;

 private:
  std::string root_;
};

// Empty if the file cannot be read or is not ELF.
std::optional<ElfNames> elf_names_of(const std::string& host_path);

struct HostLibrary {
  std::string path;  // Of the real file.
  ElfNames elf;
};

// Adds a warning that names the file if it is a link to nowhere, or not a library.
std::optional<HostLibrary> read_library(const DriverRoot& root, const std::string& path, Problems& problems);

// A library under its SONAME and its file name.
DriverFile library_file(const std::string& host_path, const ElfNames& elf, const std::string& reason);

// Adds a file, or only its names and paths if `files` has its source already. Returns the element.
DriverFile& add_once(const DriverFile& file, std::vector<DriverFile>& files);
// The same for a file that is shown at `path` and nowhere else.
DriverFile& add_data(const std::string& source, const std::string& path, const std::string& reason,
                     std::vector<DriverFile>& files);

// Adds a tool. One that names its own loader, as on NixOS, also gets the directory of that loader and its C
// library. Add the libraries first: the tool must find those in its run path too.
void add_tool(const DriverRoot& root, const std::string& host_path, const std::string& name,
              const std::string& reason, std::vector<DriverFile>& files);

}  // namespace accel
