#include "host/optional_driver.hpp"

#include <fmt/format.h>

#include "host/driver_root.hpp"
#include "loader/platform.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

// These belong with the image's loader, and a foreign copy would crash it.
bool is_libc(std::string_view name) {
  return starts_with_any(
      name, Strings{"ld-linux", "libc.so", "libm.so", "libmvec.so", "libdl.so", "libpthread.so", "librt.so",
                    "libutil.so", "libresolv.so", "libanl.so", "libnsl.so.1"});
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
    driver_.files.push_back(tool_file(*path, name, reason));
    add_needed(elf_names_of(*path).value_or(ElfNames{}), name);
    return true;
  }

  bool add_libraries(const Strings& prefixes, const std::string& reason) {
    const auto is_wanted = [&](std::string_view name) {
      return starts_with_any(name, prefixes) && name.find(".so") != std::string_view::npos;
    };
    bool found = false;
    for (const std::string& directory : root_.resolve_all(directories_for(prefixes))) {
      for (const std::string& name : list_directory(directory, is_wanted)) found |= add_library(name, reason);
      if (found) break;  // One installation, not parts of several.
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

  bool add_library(const std::string& name, const std::string& reason) {
    if (has(driver_.files, [&](const DriverFile& file) { return contains(file.names, name); })) return true;
    for (const std::string& directory : directories_for({name})) {
      const auto path = root_.resolve(directory + "/" + name);
      const auto elf = path ? elf_names_of(*path) : std::nullopt;
      if (!elf || !elf->is_64_bit) continue;
      const auto same = std::find_if(driver_.files.begin(), driver_.files.end(),
                                     [&](const DriverFile& file) { return file.source == *path; });
      if (same != driver_.files.end()) {
        same->names.push_back(name);
        return true;
      }
      DriverFile& file = driver_.files.emplace_back(library_file(*path, *elf, reason));
      if (!contains(file.names, name)) file.names.push_back(name);
      if (!starts_with_any(name, description_.library_names)) file.kind = DriverFile::Kind::dependency;
      add_needed(*elf, name);
      return true;
    }
    return false;
  }

  void add_needed(const ElfNames& elf, const std::string& user) {
    for (const std::string& name : elf.needed) {
      if (is_libc(name) || add_library(name, "needed by " + user)) continue;
      problems_.push_back(Problem::warning("{} needs {}, which the host does not have", user, name));
    }
  }

  const DriverRoot& root_;
  const OptionalDriver& description_;
  Driver& driver_;
  Problems& problems_;
  LinkerCache cache_;
};

}  // namespace

Driver* add_optional_driver(const VendorFacts& facts, const OptionalDriver& description, const Grant& grant,
                            Needs& needs) {
  const VendorInfo& vendor = *facts.info;
  const Strings& capabilities = grant.driver_capabilities;
  if (capabilities.empty()) return nullptr;
  const DriverRoot root(facts.settings.driver_root);
  Driver driver{.vendor = std::string(vendor.name),
                .library_prefixes = description.library_names,
                .library_directories = description.library_directories};
  Collector collector(root, description, driver, needs.problems);
  const auto warn_of_missing = [&](std::string_view what) {
    needs.problems.push_back(Problem::warning("{}: the host has no {}", vendor.capabilities_variable, what)
                                 .with_remedy("install it, or set {}.driver_root", vendor.name));
  };

  if (contains(capabilities, "utility")) {
    collector.add_libraries(description.utility_libraries, "utility");
    if (!collector.add_tool(description.tool, "utility")) warn_of_missing(description.tool);
  }
  if (contains(capabilities, "compute") &&
      !collector.add_libraries(description.compute_libraries, "compute")) {
    warn_of_missing(description.compute_libraries.front());
  }
  return driver.files.empty() ? nullptr : &needs.steps.drivers.emplace_back(std::move(driver));
}

}  // namespace accel
