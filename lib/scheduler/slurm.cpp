#include "scheduler/slurm.hpp"

#include <fmt/format.h>

#include <array>

#include "model/refusal.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

// Brackets multiply, so every attempt at a name is paid for from one allowance per file.
void expand_name(const std::string& name, Strings& names, std::size_t& allowance) {
  if (name.size() >= allowance) throw Refusal("gres.conf lists too many names; the limit is 4 MiB of them");
  allowance -= name.size() + 1;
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
                  names, allowance);
    }
  }
}

// Slurm's list syntax: "/dev/nvidia[0-3,6],/dev/nvidia7".
Strings expand_list(const std::string& list, std::size_t& allowance) {
  Strings names;
  std::string name;
  bool in_brackets = false;
  for (const char c : list + ",") {
    if (c == '[' || c == ']') in_brackets = c == '[';
    if (c != ',' || in_brackets) {
      name += c;
    } else if (!name.empty()) {
      expand_name(std::exchange(name, ""), names, allowance);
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

std::string read_gres_conf(const Environment& caller) {
  const std::string beside_slurm_conf =
      parent_path(caller.find("SLURM_CONF").value_or("/etc/slurm/slurm.conf"));
  for (const std::string& directory : Strings{beside_slurm_conf, "/run/slurm/conf"}) {
    if (exists(directory + "/gres.conf")) return read_attribute(directory + "/gres.conf");
  }
  return {};
}

// Without a list of files, Slurm's detection orders GPUs by their nodes' numbers.
std::vector<Strings> files_by_number(const Inventory& inventory) {
  std::vector<Node> nodes;
  for (const Device& device : inventory.devices) {
    if (!device.nodes.empty()) nodes.push_back(device.nodes.front());
  }
  std::sort(nodes.begin(), nodes.end(), [](const Node& a, const Node& b) { return a.number < b.number; });
  std::vector<Strings> files;
  for (const Node& node : nodes) files.push_back({node.path});
  return files;
}

// Which of these Slurm sets depends on the Flags in gres.conf.
constexpr std::array kIndexVariables{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"};

// Positions in gres.conf's list of files.
Strings granted_positions(const Environment& caller) {
  return split(caller.find("SLURM_STEP_GPUS").value_or(caller.value("SLURM_JOB_GPUS")), ",");
}

}  // namespace

std::vector<Strings> parse_gres_files(std::string_view text, const std::string& host) {
  std::vector<Strings> gpus;
  std::size_t allowance = std::size_t{4} << 20U;
  for (const std::string& line : logical_lines(text)) {
    Environment keys;
    for (const std::string& word : split(line, " \t")) {
      const std::size_t equals = word.find('=');
      keys.add(lower(word.substr(0, equals)), join(split(word.substr(equals + 1), "\""), ""));
    }
    const auto hosts = keys.find("nodename");
    if (lower(keys.value("name")) != "gpu" || (hosts && !contains(expand_list(*hosts, allowance), host))) {
      continue;
    }
    for (const std::string& file : expand_list(keys.value("file"), allowance)) gpus.push_back({file});
    if (const auto files = keys.find("multiplefiles")) gpus.push_back(expand_list(*files, allowance));
  }
  return gpus;
}

bool withhold_other_jobs_devices(const Environment& caller, Inventory& inventory) {
  if (!caller.find("SLURM_JOB_ID")) return false;
  const std::string gres_conf = read_gres_conf(caller);
  const Strings positions = granted_positions(caller);
  if (gres_conf.empty() && positions.empty()) return false;  // This cluster hands out whole nodes.

  std::vector<Strings> gpus = parse_gres_files(gres_conf, caller.value("SLURMD_NODENAME"));
  if (gpus.empty()) {
    if (positions.size() >= inventory.devices.size()) return false;
    gpus = files_by_number(inventory);
  }
  const auto is_among = [](const Device& device, const Strings& files) {
    // A slice's other nodes are its GPU's, which its siblings have too.
    if (device.is_slice && !device.nodes.empty()) return contains(files, device.nodes.front().path);
    return has(device.nodes, [&](const Node& node) { return contains(files, node.path); });
  };
  Strings managed;
  Strings granted;
  for (std::size_t position = 0; position < gpus.size(); ++position) {
    append(managed, gpus[position]);
    if (contains(positions, std::to_string(position))) append(granted, gpus[position]);
  }
  if (!has(inventory.devices, [&](const Device& device) { return is_among(device, managed); })) return false;

  bool withheld_any = false;
  for (Device& device : inventory.devices) {
    if (is_among(device, granted)) continue;
    device.withheld = "Slurm has not granted it to this job; ask for it with --gres";
    withheld_any = true;
  }
  return withheld_any;
}

Environment indices_among_granted(const Environment& caller) {
  const Strings granted = granted_positions(caller);
  Environment renumbered;
  for (const char* name : kIndexVariables) {
    Strings indices = split(caller.value(name), ",");
    // The user has put something else there, such as UUIDs.
    if (indices.empty() || has(indices, [&](const auto& index) { return !contains(granted, index); })) {
      continue;
    }
    for (std::string& index : indices) {
      const auto is_before = [&](const auto& other) { return parse_number(other) < parse_number(index); };
      index = std::to_string(std::count_if(granted.begin(), granted.end(), is_before));
    }
    renumbered.add(name, join(indices, ","));
  }
  return renumbered;
}

}  // namespace accel
