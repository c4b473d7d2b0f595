#include "model/steps.hpp"

namespace accel {

std::string mount_point(const Driver& driver, const DriverFile& file) {
  // Data files are used where they are mounted. No loader searches share/, so they cannot clash with the
  // image's.
  if (file.kind == DriverFile::Kind::data) {
    const std::string name = file.names.empty() ? file_name(file.source) : file.names.front();
    return (contains(name, '/') ? "host/" + driver.vendor + "/" : "share/") + name;
  }
  const char* width = file.kind == DriverFile::Kind::library32 ? "32/" : "/";
  return "host/" + driver.vendor + width + file_name(file.source);
}

std::vector<Mount> private_mounts(const Steps& steps) {
  std::vector<Mount> mounts;
  for (const Driver& driver : steps.drivers) {
    for (const DriverFile& file : driver.files) {
      mounts.push_back({file.source, steps.directory + "/" + mount_point(driver, file), false, file.reason});
    }
  }
  return mounts;
}

std::vector<Mount> flat_mounts(const Driver& driver, const FlatLayout& layout) {
  std::vector<Mount> mounts;
  for (const DriverFile& file : driver.files) {
    const auto add = [&](const std::string& at) { mounts.push_back({file.source, at, false, file.reason}); };
    switch (file.kind) {
      case DriverFile::Kind::library:
      case DriverFile::Kind::dependency:
        for (const std::string& name : file.names) {
          // Nothing loads a library by its file name unless that is also its SONAME.
          if (name == file.names.front() || name != file_name(file.source)) {
            add(layout.libraries + "/" + name);
          }
        }
        break;
      case DriverFile::Kind::tool: add(layout.tools + "/" + file.names.front()); break;
      case DriverFile::Kind::data:
        if (layout.with_data) std::for_each(file.image_paths.begin(), file.image_paths.end(), add);
        break;
      case DriverFile::Kind::library32: break;  // Their names would clash with the 64-bit libraries'.
    }
  }
  return mounts;
}

}  // namespace accel
