#include "apply/loader_files.hpp"

#include "loader/platform.hpp"
#include "model/steps.hpp"
#include "sys/error.hpp"

namespace accel {
namespace {

constexpr std::string_view kOurConfiguration = "/etc/ld.so.conf.d/000-accel.conf";
constexpr std::string_view kUsualInclude = "include /etc/ld.so.conf.d/*.conf";

void write_if_changed(const Root& root, const std::string& path, const std::string& content) {
  if (root.read(path) != content) root.write(path, content);
}

// An earlier start may have left its entries in the layer, or in a committed image.
bool is_ours(std::string_view path) {
  return is_at_or_below(path, kPrivateDirectory) || is_at_or_below(path, kPrivateDirectoryInDev);
}

void write_cache(const std::vector<LinkedLibrary>& ours, const LinkerCache& images, const Root& root) {
  LinkerCache merged{.hwcaps = images.hwcaps};
  merged.entries.reserve(ours.size() + images.entries.size());
  for (const LinkedLibrary& library : ours) {
    const std::string_view path = library.path;
    merged.entries.push_back(
        {library.is_32_bit ? kCacheFlags32 : kPlatform.cache_flags, path.substr(path.rfind('/') + 1), path});
  }
  for (const CacheEntry& entry : images.entries) {
    if (!is_ours(entry.path)) merged.entries.push_back(entry);
  }
  root.write("/etc/ld.so.cache", serialize_cache(std::move(merged)));
}

// ldconfig ranks directories in the order in which it meets them.
void write_ldconfig_files(const std::string& directories, const Root& root) {
  write_if_changed(root, std::string(kOurConfiguration), directories);
  const std::string ours = "include " + std::string(kOurConfiguration);
  const std::string text = root.read("/etc/ld.so.conf").value_or("");
  Strings lines = split(text, "\n");
  std::erase_if(lines, [](const std::string& line) { return line.starts_with('#'); });
  if (lines.empty()) {
    root.write("/etc/ld.so.conf", std::string(kUsualInclude) + "\n" + text);
  } else if (!contains(Strings{ours, std::string(kUsualInclude), "include ld.so.conf.d/*.conf"},
                       lines.front())) {
    root.write("/etc/ld.so.conf", ours + "\n" + text);
  }
}

// musl has no cache, and this file replaces its default directories.
void write_musl_path(const std::string& directory, const Root& root) {
  const std::string name = "ld-musl-" + std::string(kPlatform.machine);
  if (!root.find("/lib/" + name + ".so.1")) return;
  const std::string path = "/etc/" + name + ".path";
  Strings directories = split(root.read(path).value_or("/lib:/usr/local/lib:/usr/lib"), ":\n");
  std::erase_if(directories, is_ours);
  write_if_changed(root, path, directory + "\n" + join(directories, "\n") + "\n");
}

}  // namespace

void tell_loaders(const std::string& private_directory, const std::vector<LinkedLibrary>& ours,
                  const LinkerCache& images, const LiveContainer& container) {
  const Root& root = container.root();
  write_cache(ours, images, root);
  write_musl_path(private_directory + "/lib", root);

  std::string directories = private_directory + "/lib\n";
  if (has(ours, [](const LinkedLibrary& library) { return library.is_32_bit; })) {
    directories += private_directory + "/lib32\n";
  }
  try {
    write_ldconfig_files(directories, root);
  } catch (const SystemError& error) {
    container.warn(std::string(error.what()) + ", so running ldconfig in the container will hide the driver");
  }
}

}  // namespace accel
