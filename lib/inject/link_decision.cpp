#include "inject/link_decision.hpp"

#include <fmt/format.h>

#include "loader/platform.hpp"

namespace accel {
namespace {

using Kind = DriverFile::Kind;

bool is_in_image(const DriverFile& file, const ImageFacts& image) {
  return file.kind == Kind::dependency &&
         has(file.names, [&](const std::string& name) { return image.libraries.contains(name); });
}

// By position, why the image cannot load a file: it, or a library that it needs, was built for a newer glibc.
std::map<std::size_t, std::string> find_too_new(const Driver& driver, const ImageFacts& image) {
  std::map<std::size_t, std::string> glibc_needed;
  std::map<std::string, std::string> lost_libraries;
  for (bool is_changed = !image.glibc.empty(); std::exchange(is_changed, false);) {
    for (std::size_t i = 0; i < driver.files.size(); ++i) {
      const DriverFile& file = driver.files[i];
      if (glibc_needed.contains(i) || file.kind == Kind::library32 || is_in_image(file, image)) continue;
      std::string glibc = file.glibc;
      for (const std::string& name : file.needed) {
        if (lost_libraries.contains(name)) glibc = lost_libraries[name];
      }
      if (glibc.empty() || compare_versions(glibc, image.glibc) <= 0) continue;
      glibc_needed[i] = glibc;
      for (const std::string& name : file.names) lost_libraries[name] = glibc;
      is_changed = true;
    }
  }
  return glibc_needed;
}

class Decision {
 public:
  Decision(const Steps& steps, const ImageFacts& image) : steps_(steps), image_(image) {}

  Links decide() {
    for (const Driver& driver : steps_.drivers) link_driver(driver);
    // These files describe this container, so they cover the image's own.
    for (const GeneratedFile& file : steps_.files) {
      const bool is_useless = !file.library.empty() && (!linked_.contains("lib/" + file.library) ||
                                                        image_.occupied.contains(file.path));
      if (!hides_kernel_file(file) && !is_useless) links_.in_image.push_back(link_to_generated(file, steps_));
    }
    if (image_.has_nix_store && !links_.libraries.empty())
      link_if_free(kNixDriverDirectory, "lib", inside("lib"));
    if (!covered_.empty()) {
      const char* fate = steps_.may_write_rootfs ? "covers" : "may not match, and cannot cover,";
      links_.warnings.push_back(
          Problem::warning("the host's driver {} the image's own {}", fate, excerpt(join(covered_, ", ")))
              .with_remedy("to silence this, take that out of the image or off LD_LIBRARY_PATH"));
    }
    return std::move(links_);
  }

 private:
  struct Place {
    std::string path;    // In the private directory.
    std::string source;  // The real file.
  };

  [[nodiscard]] std::string inside(const std::string& path) const { return steps_.directory + "/" + path; }

  void link_driver(const Driver& driver) {
    if (const auto rival = image_.own_library.find(driver.vendor); rival != image_.own_library.end()) {
      links_.warnings.push_back(
          Problem::warning("the image has {} libraries of its own ({}), so it gets none of the host's: two "
                           "versions of one driver do not mix",
                           driver.vendor, excerpt(rival->second)));
      return;
    }
    link_newer_driver(driver);
    const auto too_new = find_too_new(driver, image_);
    Strings lost;
    std::string newest;
    for (std::size_t i = 0; i < driver.files.size(); ++i) {
      const DriverFile& file = driver.files[i];
      if (!too_new.contains(i)) {
        if (!is_in_image(file, image_)) link_file(file, mount_point(driver, file));
      } else if (file.kind != Kind::data) {
        lost.push_back(file.names.front());
        if (compare_versions(too_new.at(i), newest) > 0) newest = too_new.at(i);
      }
    }
    if (lost.empty()) return;
    links_.warnings.push_back(Problem::warning("the image has glibc {}, so it gets none of the host's files "
                                               "that need a newer one (up to {}): {}",
                                               excerpt(image_.glibc), newest, join(lost, ", "))
                                  .with_remedy("if the job needs them, use a newer image"));
  }

  void link_newer_driver(const Driver& driver) {
    const auto& where = driver.forward_compatibility;
    if (!where) return;
    const auto newer = image_.newer_driver.find(driver.vendor);
    const bool wins =
        newer != image_.newer_driver.end() && is_newer_and_fits(newer->second, where->host_version);
    if (!where->refusal.empty() &&
        (!wins || compare_versions(newer->second.version, where->least_version) < 0))
      throw Error("{}", where->refusal);
    for (const std::string& name : wins ? newer->second.names : Strings{})
      link_library("lib/", name, where->directory + "/" + name);
  }

  void link_if_free(const std::string& image_path, const std::string& private_path,
                    const std::string& source) {
    if (!image_.occupied.contains(image_path))
      links_.in_image.push_back({image_path, inside(private_path), source});
  }

  void link_file(const DriverFile& file, const std::string& point) {
    Place place{point, inside(point)};  // Data is used where it is mounted.
    if (file.kind == Kind::tool) {
      place.path = "bin/" + file.names.front();
      links_.in_private_directory.push_back({place.path, place.source});
    } else if (file.kind != Kind::data) {
      std::string directory = file.kind == Kind::library32 ? "lib32/" : "lib/";
      if (file.kind == Kind::dependency) directory = "deps/";
      // Where a newer driver has taken the SONAME, the other names must not lead to the older file.
      const bool is_outranked = linked_.contains(directory + file.names.front());
      place = link_library(directory, file.names.front(), place.source);
      // From the file's own name, ldconfig would list a SONAME that must stay out of the cache.
      const bool hides_file_name = is_outranked || place.path.starts_with("unlisted/");
      for (const std::string& name : file.names) {
        if (!hides_file_name || name != file_name(point)) link_library(directory, name, place.source);
      }
    }
    for (const std::string& candidate : candidate_paths(file)) {
      if (image_.occupied.contains(candidate) && !file.is_of_one_version) continue;
      if (image_.occupied.contains(candidate)) covered_.push_back(candidate);
      links_.in_image.push_back({candidate, inside(place.path), place.source});
      if (file.kind == Kind::tool) break;
    }
  }

  // Returns the paths that it covers.
  Strings cover_rivals(const std::set<std::string>& rivals, const std::string& name,
                       const std::string& source) {
    Strings paths;
    for (const std::string& path : rivals) {
      if (file_name(path) != name || path == source) continue;
      links_.in_image.push_back({path, source, source});
      paths.push_back(path);
    }
    return paths;
  }

  // The first library to ask for a name gets it.
  Place link_library(const std::string& directory, const std::string& name, const std::string& source) {
    if (linked_.contains(directory + name)) return linked_.at(directory + name);
    const bool may_cover = directory == "lib/" && steps_.may_write_rootfs;
    if (may_cover) append(covered_, cover_rivals(image_.searched_rivals, name, source));
    // The loader tries only the first entry of a name. Ours would dangle in a committed image, and hide the
    // image's own library. So that library is covered, and ours stays where ldconfig does not look.
    const bool is_unlisted = may_cover && !cover_rivals(image_.cached_rivals, name, source).empty();
    const std::string path = (is_unlisted ? "unlisted/" : directory) + name;
    links_.in_private_directory.push_back({path, source});
    if (!is_unlisted) {
      links_.libraries.push_back({inside(path), directory == "lib32/", directory == "deps/"});
      // Linkers, and programs that list directories, never read the linker cache.
      const std::string& usual = directory == "lib/" ? image_.library_directory : image_.library_directory_32;
      if (directory != "deps/" && !usual.empty()) link_if_free(usual + "/" + name, path, source);
    }
    return linked_[directory + name] = {path, source};
  }

  const Steps& steps_;
  const ImageFacts& image_;
  std::map<std::string, Place> linked_;  // By the usual path in the private directory.
  Strings covered_;
  Links links_;
};

}  // namespace

bool is_newer_and_fits(const ImageFacts::NewerDriver& driver, const std::string& host_version) {
  const auto branch_of = [](const std::string& version) { return version.substr(0, version.find('.')); };
  if (!driver.branches) return compare_versions(branch_of(driver.version), branch_of(host_version)) > 0;
  return contains(*driver.branches, branch_of(host_version)) &&
         compare_versions(driver.version, host_version) > 0;
}

Strings possible_library_directories() { return {multiarch_directory(), "/usr/lib64", "/usr/lib"}; }
Strings possible_32_bit_directories() { return {"/usr/lib/i386-linux-gnu", "/usr/lib32"}; }

Strings candidate_paths(const DriverFile& file) {
  // /usr/local/bin comes first on the default PATH, so ours wins over a tool that the image has.
  if (file.kind == Kind::tool) {
    return {"/usr/bin/" + file.names.front(), "/usr/local/bin/" + file.names.front()};
  }
  return file.image_paths;
}

// The vendors' runtimes write these paths in a committed image, and follow no absolute link to do so. They
// can follow this one, because the private directory's mount point is committed too.
ImageLink link_to_generated(const GeneratedFile& file, const Steps& steps) {
  const std::string source = steps.directory + "/" + generated_path(file);
  const Strings up(split(file.path, "/").size() - 1, "..");
  return {file.path, join(up, "/") + source, source};
}

Links decide_links(const Steps& steps, const ImageFacts& image) { return Decision(steps, image).decide(); }

}  // namespace accel
