#include "host/driver_root.hpp"

#include <fcntl.h>

#include "host/hardware.hpp"
#include "loader/platform.hpp"
#include "sys/file.hpp"
#include "sys/tree.hpp"

namespace accel {

std::optional<std::string> DriverRoot::resolve(const std::string& path) const {
  if (root_ == "/" || !Tree::is_supported()) return real_path(under(root_, path));
  Fd tree = find_directory(root_);
  const Fd file = tree ? Tree(std::move(tree)).find(path) : Fd();
  return file ? link_target("/proc/self/fd/" + std::to_string(file.get())) : std::nullopt;
}

std::optional<std::string> DriverRoot::find(const Strings& directories, const std::string& name) const {
  for (const std::string& directory : directories) {
    if (auto path = resolve(directory + "/" + name)) return path;
  }
  return std::nullopt;
}

Strings DriverRoot::resolve_all(const Strings& directories) const {
  Strings found;
  for (const std::string& directory : directories) {
    if (const auto path = resolve(directory); path && !contains(found, *path)) found.push_back(*path);
  }
  return found;
}

LinkerCache DriverRoot::linker_cache() const {
  const auto cache = resolve("/etc/ld.so.cache");
  return parse_cache(cache ? read_file(*cache) : "");
}

Strings DriverRoot::cached_directories() const {
  Strings directories;
  for (const CacheEntry& entry : linker_cache().entries) {
    if (const std::string directory = parent_path(entry.path); !contains(directories, directory)) {
      directories.push_back(directory);
    }
  }
  const Strings system = system_library_directories();
  std::stable_partition(directories.begin(), directories.end(),
                        [&](const std::string& directory) { return !contains(system, directory); });
  return directories;
}

std::optional<ElfNames> elf_names_of(const std::string& host_path) {
  const Fd file(::open(host_path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  return file ? read_elf_names(file) : std::nullopt;
}

DriverFile library_file(const std::string& host_path, const ElfNames& elf, const std::string& reason) {
  DriverFile file{.kind = elf.is_64_bit ? DriverFile::Kind::library : DriverFile::Kind::library32,
                  .source = host_path,
                  .names{file_name(host_path)},
                  .reason = reason};
  if (!elf.soname.empty() && elf.soname != file.names.front()) {
    file.names.insert(file.names.begin(), elf.soname);
  }
  return file;
}

DriverFile tool_file(const std::string& host_path, const std::string& name, const std::string& reason) {
  return {.kind = DriverFile::Kind::tool, .source = host_path, .names{name}, .reason = reason};
}

}  // namespace accel
