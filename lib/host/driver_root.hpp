#pragma once

#include <optional>
#include <string>

#include "loader/cache.hpp"
#include "loader/elf.hpp"
#include "model/steps.hpp"

namespace accel {

// The tree that holds a driver's files: the host's /, or a driver container's. Paths given to it are as
// that tree sees them; paths that come back are the host's.
class DriverRoot {
 public:
  explicit DriverRoot(std::string root) : root_(std::move(root)) {}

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

// A library under its SONAME and its file name.
DriverFile library_file(const std::string& host_path, const ElfNames& elf, const std::string& reason);
DriverFile tool_file(const std::string& host_path, const std::string& name, const std::string& reason);

}  // namespace accel
