#include "host/driver/root.hpp"

#include <fcntl.h>

#include "host/hardware/devices.hpp"
#include "loader/platform.hpp"
#include "sys/file.hpp"
#include "sys/tree.hpp"

namespace accel {

DriverRoot::DriverRoot(const std::string& root)
    : root_(root == "/" ? root : real_path(root).value_or(root)) {}

std::string DriverRoot::inside(const std::string& host_path) const {
  return root_ != "/" && is_at_or_below(host_path, root_) ? host_path.substr(root_.size()) : host_path;
}

std::optional<std::string> DriverRoot::resolve(const std::string& path) const {
  Fd file;
  if (root_ == "/" || !Tree::is_supported()) {
    file = Fd(::open(under(root_, path).c_str(), O_PATH | O_CLOEXEC));
  } else if (Fd tree = find_directory(root_)) {
    file = Tree(std::move(tree)).find(path);
  }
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

std::optional<HostLibrary> read_library(const DriverRoot& root, const std::string& path, Problems& problems) {
  const std::string named = under(root.path(), path);
  const auto real = root.resolve(path);
  auto elf = real ? elf_names_of(*real) : std::nullopt;
  if (elf) return HostLibrary{*real, std::move(*elf)};
  problems.push_back(
      Problem::warning("{} is left out, because it {}", named,
                       real ? "is not a library that we can read" : "is a link to a file that does not exist")
          .with_remedy("reinstall its package"));
  return std::nullopt;
}

DriverFile library_file(const std::string& host_path, const ElfNames& elf, const std::string& reason) {
  DriverFile file{.kind = elf.is_64_bit ? DriverFile::Kind::library : DriverFile::Kind::library32,
                  .source = host_path,
                  .names{file_name(host_path)},
                  .reason = reason,
                  .needed = elf.needed,
                  .glibc = elf.glibc_needed};
  std::erase_if(file.needed, is_part_of_libc);
  if (!elf.soname.empty() && elf.soname != file.names.front()) {
    file.names.insert(file.names.begin(), elf.soname);
  }
  return file;
}

DriverFile& add_once(const DriverFile& file, std::vector<DriverFile>& files) {
  const auto same =
      std::find_if(files.begin(), files.end(), [&](const DriverFile& f) { return f.source == file.source; });
  if (same == files.end()) return files.emplace_back(file);
  for (const std::string& name : file.names) {
    if (file.kind != DriverFile::Kind::data && !contains(same->names, name)) same->names.push_back(name);
  }
  for (const std::string& path : file.image_paths) {
    if (!contains(same->image_paths, path)) same->image_paths.push_back(path);
  }
  return *same;
}

DriverFile& add_data(const std::string& source, const std::string& path, const std::string& reason,
                     std::vector<DriverFile>& files) {
  DriverFile file{.kind = DriverFile::Kind::data, .source = source, .image_paths{path}, .reason = reason};
  // Files are mounted side by side under their names, so a second one of a name needs another.
  const std::string ending = "/" + file_name(source);
  if (has(files, [&](const DriverFile& other) { return other.source.ends_with(ending); }))
    file.names = {join(split(source, "/"), "-")};
  return add_once(file, files);
}

void add_tool(const DriverRoot& root, const std::string& host_path, const std::string& name,
              const std::string& reason, std::vector<DriverFile>& files) {
  const ElfNames elf = elf_names_of(host_path).value_or(ElfNames{});
  DriverFile tool = library_file(host_path, elf, reason);
  tool.kind = DriverFile::Kind::tool;
  tool.names = {name};
  const std::string directory = parent_path(elf.interpreter);
  const bool is_usual = elf.interpreter.empty() || contains(system_library_directories(), directory);
  auto loader = is_usual ? std::nullopt : root.resolve(directory);
  if (!is_usual && !loader)
    loader = real_path(directory);  // The driver root may be one package, without its C library.
  if (loader) tool.glibc.clear();
  files.push_back(tool);
  if (!loader) return;

  add_data(*loader, directory, reason, files);
  add_data(*loader, root.inside(*loader), reason,
           files);  // The loader looks for the C library at its real path.
  for (const std::string& run_path : elf.run_paths) {
    // A tree such as a NixOS store path names itself by its path on the host.
    const auto searched = run_path.starts_with('/') ? root.resolve(root.inside(run_path)) : std::nullopt;
    for (DriverFile& library : files) {
      if (library.kind != DriverFile::Kind::library || parent_path(library.source) != searched) continue;
      add_once({.source = library.source, .image_paths{run_path + "/" + library.names.front()}}, files);
    }
  }
}

}  // namespace accel
