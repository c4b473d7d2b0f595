#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/problem.hpp"
#include "inject/image_writer.hpp"
#include "model/steps.hpp"

// Decides which of the mounted files an image gets to see, and where. It does no I/O.
namespace accel {

struct ImageFacts {
  struct NewerDriver {
    std::string version;
    Strings names;                    // Of its libraries.
    std::optional<Strings> branches;  // The host drivers that it says it works with.
  };
  std::map<std::string, std::string> own_library;   // By vendor.
  std::map<std::string, NewerDriver> newer_driver;  // By vendor.
  std::set<std::string> libraries;   // The dependencies that we bring and that the image has too.
  std::string glibc;                 // Its version. Empty if the image has none.
  std::string library_directory;     // Where its C library is, and so where programs look for others.
  std::string library_directory_32;  // Empty if it has none.
  bool has_nix_store = false;
  std::set<std::string> occupied;  // The paths where we would make a link, but the image has a file.
  // The image's libraries with the names of ours: those that its linker cache lists outside the system's
  // directories, and those on LD_LIBRARY_PATH.
  std::set<std::string> cached_rivals;
  std::set<std::string> searched_rivals;
  Strings stale_links;  // Ours, from a start with another driver.
};

// A link that the linker cache must list under its file name.
struct LinkedLibrary {
  std::string path;
  bool is_32_bit = false;
  bool is_dependency = false;
};

struct Links {
  std::vector<Symlink> in_private_directory;  // Relative to it.
  std::vector<ImageLink> in_image;
  std::vector<LinkedLibrary> libraries;
  Problems warnings;
};

Links decide_links(const Steps& steps, const ImageFacts& image);

bool is_newer_and_fits(const ImageFacts::NewerDriver& driver, const std::string& host_version);

// The directories that ImageFacts may name, best first.
Strings possible_library_directories();
Strings possible_32_bit_directories();

// Programs that Nix built ignore the linker cache, and look for a driver only here.
inline constexpr const char* kNixDriverDirectory = "/run/opengl-driver/lib";

// Where the image could show a file, best first. Only a tool stops at the first free one.
Strings candidate_paths(const DriverFile& file);

// Relative to the private directory.
inline std::string generated_path(const GeneratedFile& file) { return file_name(file.path); }
ImageLink link_to_generated(const GeneratedFile& file, const Steps& steps);
inline bool hides_kernel_file(const GeneratedFile& file) { return file.path.starts_with("/proc/"); }

}  // namespace accel
