#pragma once

#include <set>
#include <string>
#include <vector>

#include "oci/json.hpp"

namespace accel::ctk {

// Collects entries in the format of tests/hosts/README.md.
class Recorder {
 public:
  enum class Content { kept, left_out };

  // Records what is at `path`, if anything, and every link on the way there. Absolute links start at `root`.
  // A library or program is recorded by its names alone.
  void add(const std::string& path, Content content = Content::kept, const std::string& root = "/");
  // The same for each match of a shell pattern, which may have braces.
  void add_matches(const std::string& pattern, Content content = Content::kept,
                   const std::string& root = "/");
  void add_text(const std::string& path, const std::string& content);
  void add_entry(const std::string& name, Json entry);

  [[nodiscard]] bool has_library_in(const std::string& directory) const;
  [[nodiscard]] const std::vector<Json>& entries() const { return entries_; }

 private:
  std::string follow_links(const std::string& path, const std::string& root);

  std::set<std::string> names_;
  std::vector<Json> entries_;
};

}  // namespace accel::ctk
