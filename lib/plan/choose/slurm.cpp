#include "plan/choose/slurm.hpp"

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

// The files of each GPU that Slurm hands out, in its order.
std::vector<Strings> slurms_gpus(const VendorInfo& vendor, const SlurmJob& job, const Inventory& inventory) {
  if (!job.autodetect.empty() && job.autodetect == vendor.slurm_autodetect)
    return files_by_index(inventory, job.gpu_files);
  return job.gpu_files.empty() ? files_by_number(inventory) : job.gpu_files;
}

bool is_among(const Device& device, const Strings& files) {
  // A slice's other nodes are its GPU's, which its siblings have too.
  if (device.is_slice && !device.nodes.empty()) return contains(files, device.nodes.front().path);
  return has(device.nodes, [&](const Node& node) { return contains(files, node.path); });
}

}  // namespace

bool slurm_hands_out(const VendorInfo& vendor, const SlurmJob& job, const Inventory& inventory) {
  return has(slurms_gpus(vendor, job, inventory), [&](const Strings& files) {
    return has(inventory.devices, [&](const Device& device) { return is_among(device, files); });
  });
}

bool withhold_other_jobs_devices(const VendorInfo& vendor, const SlurmJob& job, Inventory& inventory) {
  // Outside a job, and on a cluster that hands out whole nodes, Slurm says nothing about devices.
  if ((!job.has_gres_conf && job.granted.empty()) || !slurm_hands_out(vendor, job, inventory)) return false;
  const std::vector<Strings> gpus = slurms_gpus(vendor, job, inventory);
  if (job.gpu_files.empty() && job.granted.size() >= inventory.devices.size()) return false;
  Strings granted;
  for (std::size_t position = 0; position < gpus.size(); ++position) {
    if (contains(job.granted, std::to_string(position))) append(granted, gpus[position]);
  }

  bool withheld_any = false;
  for (Device& device : inventory.devices) {
    if (is_among(device, granted)) continue;
    device.withheld =
        Problem::warning("Slurm has not granted it to this job").with_remedy("ask for it with --gres");
    withheld_any = true;
  }
  return withheld_any;
}

std::vector<Variable> indices_among_granted(const SlurmJob& job, const VendorInfo& vendor) {
  const Strings& granted = job.granted;
  std::vector<Variable> renumbered;
  for (const std::string_view name : vendor.index_variables) {
    const auto found = job.indices.find(name);
    Strings indices = found == job.indices.end() ? Strings{} : found->second;
    // The user has put something else there, such as UUIDs.
    if (indices.empty() || has(indices, [&](const auto& index) { return !contains(granted, index); })) {
      continue;
    }
    for (std::string& index : indices) {
      const auto is_before = [&](const auto& other) { return parse_number(other) < parse_number(index); };
      index = std::to_string(std::count_if(granted.begin(), granted.end(), is_before));
    }
    renumbered.push_back({std::string(name), join(indices, ","), "it sees only the job's devices"});
  }
  return renumbered;
}

}  // namespace accel
