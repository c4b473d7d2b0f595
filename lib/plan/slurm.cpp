#include "plan/slurm.hpp"

namespace accel {
namespace {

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

// Slurm asks the vendor's library, and then counts as that does, whatever the order of the files in
// gres.conf.
std::vector<Strings> files_by_index(const Inventory& inventory, const std::vector<Strings>& listed) {
  std::vector<Strings> files;
  for (const Device& device : inventory.devices) {
    if (device.nodes.empty() || is_sliced(device, inventory.devices)) continue;
    const std::string& path = device.nodes.front().path;
    if (listed.empty() || has(listed, [&](const Strings& gpu) { return contains(gpu, path); }))
      files.push_back({path});
  }
  return files;
}

// Positions in gres.conf's list of files.
Strings granted_positions(const Environment& caller) {
  return split(caller.find("SLURM_STEP_GPUS").value_or(caller.value("SLURM_JOB_GPUS")), ",");
}

}  // namespace

bool withhold_other_jobs_devices(const VendorInfo& vendor, const SlurmJob& job, Inventory& inventory) {
  const Strings positions = granted_positions(job.variables);
  if (!job.has_gres_conf && positions.empty())
    return false;  // No job, or a cluster that hands out whole nodes.

  std::vector<Strings> gpus = job.gpu_files;
  if (!job.autodetect.empty() && job.autodetect == vendor.slurm_autodetect) {
    gpus = files_by_index(inventory, job.gpu_files);
  } else if (gpus.empty()) {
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
    device.withheld =
        Problem::warning("Slurm has not granted it to this job").with_remedy("ask for it with --gres");
    withheld_any = true;
  }
  return withheld_any;
}

Environment indices_among_granted(const Environment& caller, const VendorInfo& vendor) {
  const Strings granted = granted_positions(caller);
  Environment renumbered;
  for (const std::string_view name : vendor.index_variables) {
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
