#include "host/job_environment.hpp"

#include "oci/json.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"
#include "sys/process.hpp"

namespace accel {
namespace {

// Not by getppid: we may be in the container's PID namespace while /proc is still the host's.
Environment parents_environment() {
  Environment parents;
  for (const std::string& line : split(read_attribute("/proc/self/status"), "\n")) {
    if (!line.starts_with("PPid:")) continue;
    const std::string text = read_attribute("/proc/" + split(line, "\t").back() + "/environ");
    for (std::size_t at = 0; at < text.size(); at += parents.entries.back().size() + 1) {
      parents.entries.emplace_back(text.c_str() + at);
    }
  }
  return parents;
}

}  // namespace

Environment job_environment() {
  if (!is_rootless()) return {};
  // enroot passes its environment on. Apptainer does not, but its starter was given the container's, as JSON
  // in numbered pieces.
  const Environment starter = parents_environment();
  std::string text;
  for (int n = 1; const auto piece = starter.find("ENGINE_CONFIG" + std::to_string(n)); ++n) text += *piece;
  if (text.empty()) return {own_environment()};
  return {
      value_at<Strings>(parse_json(text, "Apptainer's configuration"), "engineConfig/ociConfig/process/env")};
}

}  // namespace accel
