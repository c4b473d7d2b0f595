#include <sys/sysmacros.h>

#include "admin/cdi.hpp"
#include "sys/file.hpp"

namespace accel::ctk {
namespace {

// The files that define each device.
std::map<std::string, Strings> definitions_in(const std::string& directory, Problems& warnings) {
  std::map<std::string, Strings> definitions;
  for (const std::string& path : cdi_files_in(directory)) {
    try {
      const CdiNames names = parse_cdi_names(read_file(path), path);
      for (const std::string& device : names.devices) definitions[names.kind + "=" + device].push_back(path);
    } catch (const Error& error) {
      warnings.push_back(error.as_warning());
    }
  }
  return definitions;
}

}  // namespace

Strings cdi_files_in(std::string_view directory) {
  Strings paths = list_directory(std::string(directory), [](std::string_view name) {
    return name.ends_with(".json") || name.ends_with(".yaml");
  });
  for (std::string& path : paths) path = fmt::format("{}/{}", directory, path);
  return paths;
}

std::string flaw_of_cdi_file(const std::string& path) {
  const CdiNames names = parse_cdi_names(read_file(path), path);
  for (const std::string& needed : names.host_paths) {
    // A user may be unable to see a file that is there.
    if (needed.starts_with('/') && !exists(needed) && errno == ENOENT)
      return excerpt(needed) + " does not exist";
  }
  for (const auto& [node, number] : names.numbers) {
    const auto file = status(node);
    if (file && fmt::format("{}:{}", major(file->st_rdev), minor(file->st_rdev)) != number)
      return excerpt(node) + " has another number now";
  }
  return {};
}

std::map<std::string, std::string> cdi_devices(Strings directories, Problems& warnings) {
  if (directories.empty()) directories.assign(kCdiDirectories.begin(), kCdiDirectories.end());
  std::map<std::string, std::string> devices;
  std::set<Strings> conflicts;
  for (const std::string& directory : directories) {
    for (const auto& [name, paths] : definitions_in(directory, warnings)) {
      devices[name] = paths.front();
      if (paths.size() == 1) continue;
      devices.erase(name);
      if (conflicts.insert(paths).second)
        warnings.push_back(
            Problem::warning("{} define the same devices, so engines refuse those", join(paths, " and "))
                .with_remedy("delete one of the files"));
    }
  }
  return devices;
}

}  // namespace accel::ctk
