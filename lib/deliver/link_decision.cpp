#include "deliver/link_decision.hpp"

#include <fmt/format.h>

namespace accel {
namespace {

using Kind = DriverFile::Kind;

bool is_newer_and_fits(const ImageFacts::NewerDriver& driver, const std::string& host_version) {
  const auto branch_of = [](const std::string& version) { return version.substr(0, version.find('.')); };
  if (!driver.branches) return compare_versions(branch_of(driver.version), branch_of(host_version)) > 0;
  return contains(*driver.branches, branch_of(host_version)) &&
         compare_versions(driver.version, host_version) > 0;
}

class Decision {
 public:
  Decision(const Steps& steps, const ImageFacts& image) : steps_(steps), image_(image) {}

  Links decide() {
    for (const Driver& driver : steps_.drivers) link_driver(driver);
    // These files describe this container, so they replace what an earlier one left in a committed image.
    for (const GeneratedFile& file : steps_.files) {
      if (!hides_kernel_file(file)) links_.in_image.push_back({file.path, inside(generated_path(file))});
    }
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
    for (const DriverFile& file : driver.files) link_file(file, mount_point(driver, file));
  }

  void link_file(const DriverFile& file, const std::string& point) {
    const std::string mounted = inside(point);
    std::string path = point;  // Data is used where it is mounted.
    if (file.kind == Kind::tool) {
      path = "bin/" + file.names.front();
      links_.in_private_directory.push_back({path, mounted});
    } else if (file.kind != Kind::data) {
      if (file.kind == Kind::dependency &&
          has(file.names, [&](const auto& n) { return image_.libraries.contains(n); })) {
        return;
      }
      const std::string directory = file.kind == Kind::library32 ? "lib32/" : "lib/";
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
    links_.libraries.push_back({inside(directory + name), directory != "lib/"});
  }

  const Steps& steps_;
  const ImageFacts& image_;
  std::set<std::string> linked_;
  Links links_;
};

}  // namespace

Strings candidate_paths(const DriverFile& file) {
  // /usr/local/bin comes first on the default PATH, so ours wins over a tool that the image has.
  if (file.kind == Kind::tool) {
    return {"/usr/bin/" + file.names.front(), "/usr/local/bin/" + file.names.front()};
  }
  return file.image_paths;
}

Links decide_links(const Steps& steps, const ImageFacts& image) { return Decision(steps, image).decide(); }

}  // namespace accel
