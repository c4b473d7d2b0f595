#include "inject/loader_files.hpp"

#include "loader/platform.hpp"
#include "model/steps.hpp"

namespace accel {
namespace {

using Contents = std::map<std::string, std::string>;

constexpr const char* kLdconfigFile = "/etc/ld.so.conf";
constexpr const char* kOurLdconfigFile = "/etc/ld.so.conf.d/000-accel.conf";
constexpr const char* kOurLastLdconfigFile = "/etc/ld.so.conf.d/zzz-accel.conf";
constexpr const char* kUsualInclude = "include /etc/ld.so.conf.d/*.conf";

std::string musl_name() { return "ld-musl-" + std::string(kPlatform.machine); }
std::string musl_path_file() { return "/etc/" + musl_name() + ".path"; }

// An earlier start may have left its entries in the layer, or in a committed image.
bool is_ours(std::string_view path) {
  return is_at_or_below(path, kPrivateDirectory) || is_at_or_below(path, kPrivateDirectoryInDev);
}

std::string merged_cache(const std::vector<LinkedLibrary>& ours, const LinkerCache& images) {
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
    if (!is_ours(entry.path) && !added.contains(entry.path)) merged.entries.push_back(entry);
  }
  add_ours(true);
  return serialize_cache(std::move(merged));
}

// ldconfig ranks directories in the order in which it meets them.
void edit_ldconfig_files(const std::string& directories, const Tree& rootfs, Contents& edited) {
  if (rootfs.read(kOurLdconfigFile) != directories) edited[kOurLdconfigFile] = directories;
  const std::string ours = std::string("include ") + kOurLdconfigFile;
  const std::string text = rootfs.read(kLdconfigFile).value_or("");
  Strings lines = split(text, "\n");
  std::erase_if(lines, [](const std::string& line) { return line.starts_with('#'); });
  if (lines.empty()) {
    edited[kLdconfigFile] = std::string(kUsualInclude) + "\n" + text;
  } else if (!contains(Strings{ours, kUsualInclude, "include ld.so.conf.d/*.conf"}, lines.front())) {
    edited[kLdconfigFile] = ours + "\n" + text;
  }
}

// A dependency must give way to a library that the user installs later. ldconfig ranks the system's
// directories last unless a file names them, so ours names them first.
void rank_dependencies_last(const std::string& directory, const Tree& rootfs, Contents& edited) {
  Strings directories = system_library_directories();
  std::erase_if(directories, [&](const std::string& system) { return !rootfs.find(system); });
  const std::string content = join(directories, "\n") + "\n" + directory + "\n";
  if (rootfs.read(kOurLastLdconfigFile) != content) edited[kOurLastLdconfigFile] = content;
  const std::string text =
      edited.contains(kLdconfigFile) ? edited[kLdconfigFile] : rootfs.read(kLdconfigFile).value_or("");
  if (text.find("ld.so.conf.d/*.conf") == std::string::npos &&
      text.find(kOurLastLdconfigFile) == std::string::npos) {
    edited[kLdconfigFile] = fmt::format("{}\ninclude {}\n", text, kOurLastLdconfigFile);
  }
}

// musl has no cache, and this file replaces its default directories.
void edit_musl_path(const Strings& first, const Strings& last, const Tree& rootfs, Contents& edited) {
  if (!rootfs.find("/lib/" + musl_name() + ".so.1")) return;
  const auto old = rootfs.read(musl_path_file());
  Strings directories = split(old.value_or("/lib:/usr/local/lib:/usr/lib"), ":\n");
  std::erase_if(directories, [&](const std::string& directory) {
    return is_ours(directory) || contains(first, directory);
  });
  directories.insert(directories.begin(), first.begin(), first.end());
  append(directories, last);
  const std::string text = join(directories, "\n") + "\n";
  if (old != text) edited[musl_path_file()] = text;
}

}  // namespace

Strings loader_file_paths() {
  return {kLinkerCachePath, musl_path_file(), kOurLdconfigFile, kOurLastLdconfigFile, kLdconfigFile};
}

bool is_for_ldconfig(const std::string& path) { return path.starts_with(kLdconfigFile); }

Contents edit_loader_files(const std::string& private_directory, const std::vector<LinkedLibrary>& ours,
                           const LinkerCache& images, const Tree& rootfs) {
  Contents edited{{kLinkerCachePath, merged_cache(ours, images)}};
  const Strings last = has(ours, std::mem_fn(&LinkedLibrary::is_dependency))
                           ? Strings{private_directory + "/deps"}
                           : Strings{};
  edit_musl_path({private_directory + "/lib"}, last, rootfs, edited);

  std::string directories = private_directory + "/lib\n";
  if (has(ours, [](const LinkedLibrary& library) { return library.is_32_bit; })) {
    directories += private_directory + "/lib32\n";
  }
  edit_ldconfig_files(directories, rootfs, edited);
  if (!last.empty()) rank_dependencies_last(last.front(), rootfs, edited);
  return edited;
}

Contents edit_loader_files_for(const std::vector<LinkedLibrary>& libraries, const LinkerCache& images,
                               const Tree& rootfs) {
  Contents edited{{kLinkerCachePath, merged_cache(libraries, images)}};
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
  if (!directories.empty()) edit_ldconfig_files(join(directories, "\n") + "\n", rootfs, edited);
  return edited;
}

}  // namespace accel
