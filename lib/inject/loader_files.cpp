#include "inject/loader_files.hpp"

#include "loader/platform.hpp"
#include "model/steps.hpp"

namespace accel {
namespace {

using Contents = std::map<std::string, std::string>;

constexpr const char* kLdconfigFile = "/etc/ld.so.conf";
constexpr const char* kOurLdconfigFile = "/etc/ld.so.conf.d/000-accel.conf";
constexpr const char* kOurLastLdconfigFile = "/etc/ld.so.conf.d/zzz-accel.conf";

std::string musl_name() { return "ld-musl-" + std::string(kPlatform.machine); }

void edit(const std::string& path, const std::string& content, const Tree& rootfs, Contents& edited) {
  if (rootfs.read(path) != content) edited[path] = content;
}

// An earlier start may have left its entries in the layer, or in a committed image.
void edit_cache(const std::vector<LinkedLibrary>& ours, const LinkerCache& images, Contents& edited) {
  LinkerCache merged{.hwcaps = images.hwcaps};
  merged.entries.reserve(ours.size() + images.entries.size());
  const auto add_ours = [&](bool dependencies) {
    for (const LinkedLibrary& library : ours) {
      const std::string_view path = library.path;
      if (library.is_dependency != dependencies) continue;
      merged.entries.push_back({library.is_32_bit ? kCacheFlags32 : kPlatform.cache_flags,
                                path.substr(path.rfind('/') + 1), path});
    }
  };
  add_ours(false);
  std::set<std::string_view> added;
  for (const LinkedLibrary& library : ours) added.insert(library.path);
  for (const CacheEntry& entry : images.entries) {
    if (!is_private_path(entry.path) && !added.contains(entry.path)) merged.entries.push_back(entry);
  }
  add_ours(true);
  std::string bytes = serialize_cache(std::move(merged));
  if (!images.file || bytes != *images.file) edited[kLinkerCachePath] = std::move(bytes);
}

// ldconfig ranks directories in the order in which it meets them. If the image's ld.so.conf includes no
// directory, ldconfig still finds our links among the system's libraries.
void edit_ldconfig_file(const char* path, const std::string& directories, const Tree& rootfs,
                        Contents& edited) {
  if (rootfs.find(kLdconfigFile)) edit(path, directories, rootfs, edited);
}

// A dependency must give way to a library that the user installs later. ldconfig ranks the system's
// directories last unless a file names them, so ours names them first.
void rank_dependencies_last(const std::string& directory, const Tree& rootfs, Contents& edited) {
  Strings directories = system_library_directories();
  std::erase_if(directories, [&](const std::string& system) { return !rootfs.find(system); });
  edit_ldconfig_file(kOurLastLdconfigFile, join(directories, "\n") + "\n" + directory + "\n", rootfs, edited);
}

// musl has no cache, and this file replaces its default directories.
void edit_musl_path(const Strings& first, const Strings& last, const Tree& rootfs, Contents& edited) {
  if (!rootfs.find("/lib/" + musl_name() + ".so.1")) return;
  const auto old = rootfs.read(musl_path_file());
  Strings directories = split(old.value_or("/lib:/usr/local/lib:/usr/lib"), ":\n");
  std::erase_if(directories, [&](const std::string& directory) {
    return is_private_path(directory) || contains(first, directory);
  });
  directories.insert(directories.begin(), first.begin(), first.end());
  append(directories, last);
  edited[musl_path_file()] = join(directories, "\n") + "\n";
}

}  // namespace

std::string musl_path_file() { return "/etc/" + musl_name() + ".path"; }

Strings loader_file_paths() {
  return {kLinkerCachePath, musl_path_file(), kOurLdconfigFile, kOurLastLdconfigFile};
}

Contents edit_loader_files(const std::string& private_directory, const std::vector<LinkedLibrary>& ours,
                           const LinkerCache& images, const Tree& rootfs) {
  Contents edited;
  edit_cache(ours, images, edited);
  const Strings last = has(ours, std::mem_fn(&LinkedLibrary::is_dependency))
                           ? Strings{private_directory + "/deps"}
                           : Strings{};
  edit_musl_path({private_directory + "/lib"}, last, rootfs, edited);

  std::string directories = private_directory + "/lib\n";
  if (has(ours, [](const LinkedLibrary& library) { return library.is_32_bit; })) {
    directories += private_directory + "/lib32\n";
  }
  edit_ldconfig_file(kOurLdconfigFile, directories, rootfs, edited);
  if (!last.empty()) rank_dependencies_last(last.front(), rootfs, edited);
  return edited;
}

Contents edit_loader_files_for(const std::vector<LinkedLibrary>& libraries, const LinkerCache& images,
                               const Tree& rootfs) {
  Contents edited;
  edit_cache(libraries, images, edited);
  Strings directories;
  for (const LinkedLibrary& library : libraries) {
    if (!contains(directories, parent_path(library.path))) directories.push_back(parent_path(library.path));
  }
  edit_musl_path(directories, {}, rootfs, edited);
  // ldconfig reads the system's directories anyway, and ranking one first would change which of the image's
  // libraries win.
  std::erase_if(directories, [](const std::string& directory) {
    return contains(system_library_directories(), directory);
  });
  if (!directories.empty())
    edit_ldconfig_file(kOurLdconfigFile, join(directories, "\n") + "\n", rootfs, edited);
  return edited;
}

}  // namespace accel
