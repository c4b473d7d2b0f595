#include "host/driver/optional_driver.hpp"

#include <fmt/format.h>

#include "host/driver/root.hpp"
#include "host/hardware/devices.hpp"
#include "loader/platform.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

bool is_library(std::string_view name) {
  return name.starts_with("lib") && name.find(".so") != std::string_view::npos;
}

class Collector {
 public:
  Collector(const DriverRoot& root, const OptionalDriver& description, Driver& driver, Problems& problems)
      : root_(root),
        description_(description),
        driver_(driver),
        problems_(problems),
        cache_(root.linker_cache()) {}

  bool add_tool(const std::string& name, const std::string& reason) {
    const auto path = root_.find(description_.tool_directories, name);
    if (!path) return false;
    add_needed({*path, elf_names_of(*path).value_or(ElfNames{})}, name);
    accel::add_tool(root_, *path, name, reason, driver_.files);
    return true;
  }

  bool add_libraries(const Strings& prefixes, const std::string& reason,
                     const std::string& own_directory = {}) {
    const auto is_wanted = [&](std::string_view name) {
      return starts_with_any(name, prefixes) && is_library(name);
    };
    if (prefixes.empty()) return false;
    bool found = false;
    for (const std::string& directory : root_.resolve_all(directories_for(prefixes))) {
      for (const std::string& name : list_directory(directory, is_wanted))
        found |= add_library(name, reason, {root_.inside(directory)});
      if (!found) continue;
      for (const std::string& name :
           file_name(directory) == own_directory ? list_directory(directory, is_library) : Strings{})
        add_library(name, reason, {root_.inside(directory)});
      break;  // One installation, not parts of several.
    }
    return found;
  }

 private:
  // The cache comes before the system's directories, so that AMD's libdrm beats the distribution's.
  [[nodiscard]] Strings directories_for(const Strings& prefixes) const {
    Strings directories = description_.library_directories;
    for (const CacheEntry& entry : cache_.entries) {
      if (entry.hwcap == 0 && starts_with_any(entry.name, prefixes)) {
        directories.push_back(parent_path(entry.path));
      }
    }
    append(directories, system_library_directories());
    return directories;
  }

  // `first` are searched before the usual directories.
  bool add_library(const std::string& name, const std::string& reason, Strings first) {
    if (has(driver_.files, [&](const DriverFile& file) { return contains(file.names, name); })) return true;
    append(first, directories_for({name}));
    for (const std::string& directory : first) {
      const std::string path = directory + "/" + name;
      const bool is_there = root_.resolve(path) || link_target(under(root_.path(), path));
      const auto library = is_there ? read_library(root_, path, problems_) : std::nullopt;
      if (is_there && !library) return false;
      if (!library || !library->elf.is_64_bit) continue;
      DriverFile file = library_file(library->path, library->elf, reason);
      if (!contains(file.names, name)) file.names.push_back(name);
      if (!starts_with_any(name, description_.library_names)) file.kind = DriverFile::Kind::dependency;
      const std::size_t before = driver_.files.size();
      add_once(file, driver_.files);
      if (driver_.files.size() > before) add_needed(*library, name);
      return true;
    }
    return false;
  }

  void add_needed(const HostLibrary& user, const std::string& users_name) {
    Strings run_paths = user.elf.run_paths;
    for (std::string& path : run_paths) {
      for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
        if (path.starts_with(origin)) path.replace(0, origin.size(), root_.inside(parent_path(user.path)));
      }
    }
    // A relative one would be looked for in the bundle.
    std::erase_if(run_paths, [](const std::string& path) { return !path.starts_with('/'); });
    for (const std::string& name : user.elf.needed) {
      if (is_part_of_libc(name) || add_library(name, "needed by " + users_name, run_paths)) continue;
      problems_.push_back(Problem::warning("{} needs {}, which the host does not have", users_name, name));
    }
  }

  const DriverRoot& root_;
  const OptionalDriver& description_;
  Driver& driver_;
  Problems& problems_;
  LinkerCache cache_;
};

}  // namespace

Driver* add_optional_driver(const VendorHost& facts, const OptionalDriver& description, const Grant& grant,
                            Needs& needs) {
  const VendorInfo& vendor = *facts.info;
  const Strings& capabilities = grant.driver_capabilities;
  if (capabilities.empty()) return nullptr;
  const DriverRoot root(facts.settings.driver_root);
  Driver driver{.vendor = std::string(vendor.name),
                .library_prefixes = description.library_names,
                .library_directories = description.library_directories};
  OptionalDriver searched = description;
  searched.library_directories = facts.settings.library_directories;
  searched.tool_directories = facts.settings.tool_directories;
  append(searched.library_directories, description.library_directories);
  append(searched.tool_directories, description.tool_directories);
  Collector collector(root, searched, driver, needs.problems);
  const auto warn_of_missing = [&](std::string_view what) {
    needs.problems.push_back(Problem::warning("{}: the host has no {}", vendor.capabilities_variable, what)
                                 .with_remedy("install it, or set {}.driver_root", vendor.name));
  };

  if (contains(capabilities, "utility")) {
    collector.add_libraries(description.utility_libraries, "utility");
    if (!collector.add_tool(description.tool, "utility")) warn_of_missing(description.tool);
  }
  if (contains(capabilities, "compute") &&
      !collector.add_libraries(description.compute_libraries, "compute", description.own_directory)) {
    warn_of_missing(description.compute_libraries.front());
  }
  if (contains(capabilities, "compute")) collector.add_libraries(description.separate_libraries, "compute");
  return driver.files.empty() ? nullptr : &needs.steps.drivers.emplace_back(std::move(driver));
}

}  // namespace accel
