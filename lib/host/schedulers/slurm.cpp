#include "host/schedulers/slurm.hpp"

#include <fmt/format.h>

#include "base/problem.hpp"
#include "oci/json.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"
#include "sys/process.hpp"

namespace accel {
namespace {

constexpr std::size_t kMostBytesOfNames = std::size_t{4} << 20U;

// A name such as `a[0-999][0-999]` expands to a million names, so the total bytes expanded from one file are
// limited.
void expand_name(const std::string& name, Strings& names, std::size_t& bytes_left) {
  if (name.size() >= bytes_left)
    throw Error("gres.conf lists too many names").with_remedy("the limit is 4 MiB of them");
  bytes_left -= name.size() + 1;
  const std::size_t open = name.find('[');
  const std::size_t close = name.find(']', open);
  if (close == std::string::npos) {
    names.push_back(name);
    return;
  }
  for (const std::string& range : split(name.substr(open + 1, close - open - 1), ",")) {
    const std::string first = range.substr(0, range.find('-'));
    const std::uint64_t last = parse_number<std::uint32_t>(range.substr(range.find('-') + 1)).value_or(0);
    for (std::uint64_t n = parse_number(first).value_or(last + 1); n <= last; ++n) {
      expand_name(fmt::format("{}{:0{}}{}", name.substr(0, open), n, first.size(), name.substr(close + 1)),
                  names, bytes_left);
    }
  }
}

// Slurm's list syntax: "/dev/nvidia[0-3,6],/dev/nvidia7".
Strings expand_list(const std::string& list, std::size_t& bytes_left) {
  Strings names;
  std::string name;
  bool in_brackets = false;
  for (const char c : list + ",") {
    if (c == '[' || c == ']') in_brackets = c == '[';
    if (c != ',' || in_brackets) {
      name += c;
    } else if (!name.empty()) {
      expand_name(std::exchange(name, ""), names, bytes_left);
    }
  }
  return names;
}

// Without comments, and with a line that ends in a backslash joined to the next.
Strings logical_lines(std::string_view text) {
  Strings lines;
  bool is_continued = false;
  for (const std::string& whole : split(text, "\n")) {
    std::string line(trim(whole.substr(0, whole.find('#'))));
    if (!is_continued) lines.emplace_back();
    is_continued = line.ends_with('\\');
    if (is_continued) line.pop_back();
    lines.back() += line;
  }
  return lines;
}

// The keys, in lower case, of each line that applies to `host`.
std::vector<Environment> lines_for(std::string_view text, const std::string& host, std::size_t& bytes_left) {
  std::vector<Environment> lines;
  for (const std::string& line : logical_lines(text)) {
    Environment keys;
    for (const std::string& word : split(line, " \t")) {
      const std::size_t equals = word.find('=');
      keys.add(lower(word.substr(0, equals)), join(split(word.substr(equals + 1), "\""), ""));
    }
    const auto hosts = keys.find("nodename");
    if (!hosts || contains(expand_list(*hosts, bytes_left), host)) lines.push_back(keys);
  }
  return lines;
}

std::string read_gres_conf(const Environment& caller) {
  const std::string beside_slurm_conf =
      parent_path(caller.find("SLURM_CONF").value_or("/etc/slurm/slurm.conf"));
  for (const std::string& directory : Strings{beside_slurm_conf, "/run/slurm/conf"}) {
    if (exists(directory + "/gres.conf")) return read_attribute(directory + "/gres.conf");
  }
  return {};
}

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

std::vector<Strings> parse_gres_files(std::string_view text, const std::string& host) {
  std::vector<Strings> gpus;
  std::size_t bytes_left = kMostBytesOfNames;
  for (const Environment& keys : lines_for(text, host, bytes_left)) {
    if (lower(keys.value("name")) != "gpu") continue;
    for (const std::string& file : expand_list(keys.value("file"), bytes_left)) gpus.push_back({file});
    if (const auto files = keys.find("multiplefiles")) gpus.push_back(expand_list(*files, bytes_left));
  }
  return gpus;
}

std::string parse_gres_autodetect(std::string_view text, const std::string& host) {
  std::string of_cluster;
  std::size_t bytes_left = kMostBytesOfNames;
  for (const Environment& keys : lines_for(text, host, bytes_left)) {
    const auto value = keys.find("autodetect");
    if (value && keys.find("nodename")) return lower(*value);
    if (value) of_cluster = lower(*value);
  }
  return of_cluster;
}

SlurmJob read_slurm_job(const Environment& caller, const VendorInfos& vendors) {
  if (!caller.find("SLURM_JOB_ID")) return {};
  const std::string gres_conf = read_gres_conf(caller);
  const std::string node = caller.value("SLURMD_NODENAME");
  SlurmJob job{.exists = true,
               .granted = split(caller.find("SLURM_STEP_GPUS").value_or(caller.value("SLURM_JOB_GPUS")), ","),
               .has_gres_conf = !gres_conf.empty(),
               .autodetect = parse_gres_autodetect(gres_conf, node),
               .gpu_files = parse_gres_files(gres_conf, node)};
  for (const VendorInfo* vendor : vendors) {
    for (const std::string_view name : vendor->index_variables)
      job.indices.emplace(name, split(caller.value(name), ","));
  }
  return job;
}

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
