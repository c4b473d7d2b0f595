#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.hpp"

// The syntax that slurm.conf, gres.conf and cgroup.conf share.
namespace accel {

// The text of a file, which is named as in an Include line. Empty if there is no such file.
using ReadSlurmFile = std::function<std::optional<std::string>(const std::string& name)>;

// It refuses input past its limits, which count for all that one object reads.
class SlurmSyntax {
 public:
  explicit SlurmSyntax(ReadSlurmFile read) : read_(std::move(read)) {}

  // The KEY=VALUE pairs of each line, with the keys in lower case and Include lines followed. Empty if there
  // is no such file.
  std::optional<std::vector<Environment>> lines_of(const std::string& file);

  // "/dev/nvidia[0-3,6],/dev/nvidia7" as single names.
  Strings expand(const std::string& list);
  bool is_listed(const std::string& name, const std::string& list);

 private:
  bool add_lines(const std::string& file, std::vector<Environment>& lines);
  void expand_name(const std::string& name, Strings& names);
  void spend(std::size_t bytes);

  ReadSlurmFile read_;
  std::size_t bytes_spent_ = 0;
  std::size_t files_read_ = 0;
};

// The value that the last of the lines with this key gives it.
std::string slurm_setting(const std::vector<Environment>& lines, std::string_view key);

}  // namespace accel
