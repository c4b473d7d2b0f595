#include "inject/image_reader.hpp"
#include "loader/elf.hpp"
#include "loader/platform.hpp"
#include "oci/json.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

// A chain of links can make one lookup take milliseconds, so an image must not choose how many there are.
constexpr std::size_t kMostLookups = 128;

// An empty file is a mount point that some runtime left behind in a committed image.
bool is_occupied(const Tree& rootfs, const std::string& path, Tree::Reach reach = Tree::Reach::anywhere) {
  const Fd file = rootfs.find(path, reach);
  return file && !(S_ISREG(status(file).st_mode) && status(file).st_size == 0);
}

// The path of some library of the image whose name `matches`.
std::optional<std::string> find_library(const Tree& rootfs, const LinkerCache& cache,
                                        const Strings& directories, const NameFilter& matches) {
  Strings candidates;
  for (const CacheEntry& entry : cache.entries) {
    if (entry.flags == kPlatform.cache_flags && matches(entry.name)) candidates.emplace_back(entry.path);
  }
  for (const std::string& directory : directories) {
    for (const std::string& name : rootfs.list(directory, matches)) {
      candidates.push_back(directory + "/" + name);
    }
  }
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (i == kMostLookups || is_occupied(rootfs, candidates[i])) return candidates[i];
  }
  return std::nullopt;
}

std::optional<Strings> read_branches(const Tree& rootfs, const std::string& library,
                                     const std::string& section) {
  const auto note = read_elf_note(rootfs.open_regular(library), section);
  if (!note) return std::nullopt;
  Strings branches;
  try {
    const Json payload = parse_json(*note, library);
    for (const Json& branch : at(payload, "driver")) branches.push_back(to_text(branch));
  } catch (const Error&) {
    branches.clear();  // A note that we cannot parse counts as supporting no driver.
  }
  return branches;
}

void read_c_library(const Tree& rootfs, ImageFacts& facts) {
  for (const std::string& directory : possible_library_directories()) {
    facts.library_directory = directory;  // The last is musl's too.
    // Older images keep it in /lib and not in /usr/lib.
    Fd libc = rootfs.open_regular(directory + "/libc.so.6");
    if (!libc) libc = rootfs.open_regular(directory.substr(std::string_view("/usr").size()) + "/libc.so.6");
    if (!libc) continue;
    facts.glibc = read_elf_names(libc).value_or(ElfNames{}).glibc_defined;
    return;
  }
}

using Names = std::set<std::string, std::less<>>;

std::string_view stem_of(std::string_view name) { return name.substr(0, name.find(".so")); }

// One listing is much faster than a lookup of each name in a new overlay. `stems` are those of the libraries
// that this start or an earlier one links.
void read_library_directory(const std::string& path, const Names& ours, const Names& stems,
                            const Tree& rootfs, ImageFacts& facts) {
  const Fd directory = rootfs.find(path);
  for (const std::string& name :
       rootfs.list(path, [&](std::string_view listed) { return stems.contains(stem_of(listed)); })) {
    const std::string target = link_target(name, directory.get()).value_or("");
    if (is_our_target(target) && !ours.contains(name)) facts.stale_links.push_back(path + "/" + name);
    if (is_our_target(target) || !ours.contains(name)) continue;
    // A link of the image's own, such as libcuda.so -> libcuda.so.1, will lead to our file.
    const bool will_work = ours.contains(target) && target.size() > name.size();
    if (will_work || is_occupied(rootfs, path + "/" + name)) facts.occupied.insert(path + "/" + name);
  }
}

// Firmware and X modules have the version in their paths. The stale libraries show which version that was.
void add_stale_data_links(const Driver& driver, ImageFacts& facts) {
  std::set<std::string> versions;
  for (const std::string& path : facts.stale_links) {
    const std::size_t suffix = path.rfind(".so.");
    if (suffix != std::string::npos && versions.size() < kMostLookups)
      versions.insert(path.substr(suffix + 4));
  }
  for (const DriverFile& file : driver.files) {
    for (const std::string& path : file.image_paths) {
      const std::size_t at = driver.version.empty() ? std::string::npos : path.find(driver.version);
      for (const std::string& old : at == std::string::npos ? std::set<std::string>{} : versions)
        facts.stale_links.push_back(std::string(path).replace(at, driver.version.size(), old));
    }
  }
}

// A library on a volume is the user's choice, and so is a driver that is newer than the host's.
void read_rivals(const Steps& steps, const Driver& driver, const LinkerCache& cache, const Tree& rootfs,
                 ImageFacts& facts) {
  Names names;
  for (const DriverFile& file : driver.files) {
    if (file.kind == DriverFile::Kind::library) names.insert(file.names.begin(), file.names.end());
  }
  std::size_t lookups = 0;
  const auto add = [&](const std::string& path, std::set<std::string>& rivals) {
    if (!is_private_path(path) && ++lookups <= kMostLookups &&
        is_occupied(rootfs, path, Tree::Reach::own_mount))
      rivals.insert(path);
  };
  for (const CacheEntry& entry : cache.entries) {
    if (entry.flags != kPlatform.cache_flags || !names.contains(entry.name)) continue;
    if (!contains(system_library_directories(), parent_path(entry.path)))
      add(std::string(entry.path), facts.cached_rivals);
  }
  const auto add_all_in = [&](const std::string& directory, std::set<std::string>& rivals) {
    if (!directory.starts_with('/') || ++lookups > kMostLookups) return;
    for (const std::string& name :
         rootfs.list(directory, [&](std::string_view n) { return names.contains(n); }))
      add(directory + "/" + name, rivals);
  };
  // A directory that ld.so.conf names itself would outrank ours after the next ldconfig.
  for (const std::string& directory : split(rootfs.read("/etc/ld.so.conf").value_or(""), "\n")) {
    if (!contains(system_library_directories(), directory)) add_all_in(directory, facts.cached_rivals);
  }
  const auto newer = facts.newer_driver.find(driver.vendor);
  const bool has_newer =
      newer != facts.newer_driver.end() && compare_versions(newer->second.version, driver.version) > 0;
  for (const std::string& directory : steps.library_path) {
    if (!has_newer || !driver.forward_compatibility ||
        !is_at_or_below(directory, driver.forward_compatibility->directory))
      add_all_in(directory, facts.searched_rivals);
  }
}

void read_usual_directories(const Steps& steps, const LinkerCache& cache, const Tree& rootfs,
                            ImageFacts& facts) {
  Names names;
  bool has_32_bit = false;
  for (const Driver& driver : steps.drivers) {
    for (const DriverFile& file : driver.files) {
      names.insert(file.names.begin(), file.names.end());
      has_32_bit |= file.kind == DriverFile::Kind::library32;
    }
  }
  for (const auto& newer : facts.newer_driver)
    names.insert(newer.second.names.begin(), newer.second.names.end());
  Names stems;
  for (const std::string& name : names) stems.emplace(stem_of(name));
  for (const CacheEntry& entry : cache.entries) {
    if (is_private_path(entry.path)) stems.emplace(stem_of(entry.name));
  }
  read_c_library(rootfs, facts);
  read_library_directory(facts.library_directory, names, stems, rootfs, facts);
  for (const std::string& directory : has_32_bit ? possible_32_bit_directories() : Strings{}) {
    if (!facts.library_directory_32.empty() || !rootfs.find(directory)) continue;
    facts.library_directory_32 = directory;
    read_library_directory(directory, names, stems, rootfs, facts);
  }
  facts.has_nix_store = static_cast<bool>(rootfs.find("/nix/store"));
  if (facts.has_nix_store && rootfs.find(kNixDriverDirectory)) facts.occupied.insert(kNixDriverDirectory);
}

void read_optional_driver_facts(const Driver& driver, const LinkerCache& cache, const Tree& rootfs,
                                ImageFacts& facts) {
  const Strings system = system_library_directories();
  Strings directories = driver.library_directories;
  append(directories, system);
  const auto is_own = [&](std::string_view name) { return starts_with_any(name, driver.library_prefixes); };
  if (const auto rival = find_library(rootfs, cache, directories, is_own)) {
    facts.own_library[driver.vendor] = *rival;
  }

  for (const DriverFile& file : driver.files) {
    if (file.kind != DriverFile::Kind::dependency) continue;
    const std::string& soname = file.names.front();
    if (find_library(rootfs, cache, {}, [&](std::string_view name) { return name == soname; }) ||
        has(system,
            [&](const std::string& directory) { return is_occupied(rootfs, directory + "/" + soname); })) {
      facts.libraries.insert(soname);
    }
  }
}

}  // namespace

std::optional<ImageFacts::NewerDriver> read_newer_driver(const Tree& rootfs,
                                                         const ForwardCompatibility& where) {
  ImageFacts::NewerDriver driver;
  Strings versions;
  const auto is_library = [](std::string_view name) {
    return name.starts_with("lib") && name.find(".so") != std::string::npos;
  };
  const Strings names = rootfs.list(where.directory, is_library);
  if (names.size() > kMostLookups) return std::nullopt;
  for (const std::string& name : names) {
    const Fd file = rootfs.find(where.directory + "/" + name, Tree::Reach::own_mount);
    if (!file || !S_ISREG(status(file).st_mode) || status(file).st_size == 0) continue;
    driver.names.push_back(name);

    const std::string version = name.starts_with(where.library) ? name.substr(where.library.size()) : "";
    if (contains(version, '.')) versions.push_back(version);
  }
  if (versions.size() != 1) return std::nullopt;
  driver.version = versions.front();
  driver.branches =
      read_branches(rootfs, where.directory + "/" + where.library + driver.version, where.note_section);
  return driver;
}

ImageFacts read_image_facts(const Steps& steps, const LinkerCache& cache, const Tree& rootfs) {
  ImageFacts facts;
  for (const Driver& driver : steps.drivers) {
    if (!driver.library_prefixes.empty()) read_optional_driver_facts(driver, cache, rootfs, facts);
    if (auto newer = driver.forward_compatibility ? read_newer_driver(rootfs, *driver.forward_compatibility)
                                                  : std::nullopt) {
      facts.newer_driver[driver.vendor] = std::move(*newer);
    }
    if (driver.library_prefixes.empty()) read_rivals(steps, driver, cache, rootfs, facts);
    for (const DriverFile& file : driver.files) {
      for (const std::string& path : candidate_paths(file)) {
        // What is covered must be the image's: not a volume, nor our link from an earlier start.
        if (is_occupied(rootfs, path,
                        file.is_of_one_version ? Tree::Reach::own_mount : Tree::Reach::anywhere)) {
          facts.occupied.insert(path);
        } else if (file.kind == DriverFile::Kind::tool) {
          break;  // The decision will look no further, and each lookup in a new overlay is slow.
        }
      }
    }
  }
  for (const GeneratedFile& file : steps.files) {
    if (!file.library.empty() && is_occupied(rootfs, file.path)) facts.occupied.insert(file.path);
  }
  read_usual_directories(steps, cache, rootfs, facts);
  for (const Driver& driver : steps.drivers) add_stale_data_links(driver, facts);
  return facts;
}

}  // namespace accel
