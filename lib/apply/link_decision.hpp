#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/steps.hpp"

// The second pure decision: which of the mounted files an image gets to see, and where.
namespace accel {

struct ImageFacts {
  struct NewerDriver {
    std::string version;
    Strings names;                    // Of its libraries.
    std::optional<Strings> branches;  // The host drivers that it says it works with.
  };
  std::map<std::string, std::string> rival_library;  // By vendor.
  std::map<std::string, NewerDriver> newer_driver;   // By vendor.
  std::set<std::string> libraries;                   // Those of our dependencies that it has.
  std::set<std::string> occupied;                    // Those of the paths that we might link that it uses.
};

// A link that the linker cache must list under its file name.
struct LinkedLibrary {
  std::string path;
  bool is_32_bit = false;
};

struct Links {
  std::vector<Symlink> in_private_directory;  // Relative to it.
  std::vector<Symlink> in_image;
  std::vector<LinkedLibrary> libraries;
  Strings warnings;
};

Links decide_links(const Steps& steps, const ImageFacts& image);

// Where the image could show a file, best first. Only a tool stops at the first free one.
Strings candidate_paths(const DriverFile& file);

// Relative to the private directory.
inline std::string generated_path(const GeneratedFile& file) { return "generated/" + file_name(file.path); }
inline bool is_cover(const GeneratedFile& file) { return file.path.starts_with("/proc/"); }

}  // namespace accel
