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
    // These files describe this container, so they replace what an earlier one left in a committed image.
    for (const GeneratedFile& file : steps_.files) {
      const bool is_useless = !file.library.empty() && (!linked_.contains("lib/" + file.library) ||
                                                        image_.occupied.contains(file.path));
      if (!hides_kernel_file(file) && !is_useless)
        links_.in_image.push_back({file.path, inside(generated_path(file))});
    }
    if (image_.has_nix_store && !links_.libraries.empty()) link_if_free(kNixDriverDirectory, "lib");
    return std::move(links_);
  }

 private:
  [[nodiscard]] std::string inside(const std::string& path) const { return steps_.directory + "/" + path; }

  void link_driver(const Driver& driver) {
    if (const auto rival = image_.own_library.find(driver.vendor); rival != image_.own_library.end()) {
      links_.warnings.push_back(
          Problem::warning("the image has {} libraries of its own ({}), so it gets none of the host's: two "
                           "versions of one driver do not mix",
                           driver.vendor, excerpt(rival->second)));
      return;
    }
    const auto newer = image_.newer_driver.find(driver.vendor);
    const auto& compatibility = driver.forward_compatibility;
    if (compatibility && newer != image_.newer_driver.end() &&
        is_newer_and_fits(newer->second, compatibility->host_version)) {
      for (const std::string& name : newer->second.names) {
        link_library("lib/", name, compatibility->directory + "/" + name);
      }
    }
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

  void link_if_free(const std::string& image_path, const std::string& private_path) {
    if (!image_.occupied.contains(image_path)) links_.in_image.push_back({image_path, inside(private_path)});
  }

  void link_file(const DriverFile& file, const std::string& point) {
    const std::string mounted = inside(point);
    std::string path = point;  // Data is used where it is mounted.
    if (file.kind == Kind::tool) {
      path = "bin/" + file.names.front();
      links_.in_private_directory.push_back({path, mounted});
    } else if (file.kind != Kind::data) {
      std::string directory = file.kind == Kind::library32 ? "lib32/" : "lib/";
      if (file.kind == Kind::dependency) directory = "deps/";
      path = directory + file.names.front();
      // Where a newer driver has taken the SONAME, the other names must not lead to the older file.
      const bool is_outranked = linked_.contains(path);
      for (const std::string& name : file.names) {
        if (!is_outranked || name != file_name(mounted)) {
          link_library(directory, name, is_outranked ? inside(path) : mounted);
        }
      }
    }
    for (const std::string& candidate : candidate_paths(file)) {
      if (image_.occupied.contains(candidate)) continue;
      links_.in_image.push_back({candidate, inside(path)});
      if (file.kind == Kind::tool) break;
    }
  }

  void link_library(const std::string& directory, const std::string& name, const std::string& target) {
    if (!linked_.insert(directory + name).second) return;
    links_.in_private_directory.push_back({directory + name, target});
    links_.libraries.push_back({inside(directory + name), directory == "lib32/", directory == "deps/"});
    // Linkers, and programs that list directories, never read the linker cache.
    const std::string& usual = directory == "lib/" ? image_.library_directory : image_.library_directory_32;
    if (directory != "deps/" && !usual.empty()) link_if_free(usual + "/" + name, directory + name);
  }

  const Steps& steps_;
  const ImageFacts& image_;
  std::set<std::string> linked_;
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

Links decide_links(const Steps& steps, const ImageFacts& image) { return Decision(steps, image).decide(); }

}  // namespace accel
