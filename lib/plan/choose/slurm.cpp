#include "plan/choose/slurm.hpp"

namespace accel {
namespace {

// The files of each GPU on a node, at the position that Slurm gives it.
using GpuOrder = std::vector<Strings>;

bool is_among(const Device& device, const Strings& files) {
  const auto is_listed = [&](const Node& node) {
    return contains(files, node.path) || contains(files, node.host_path);
  };
  // A slice's other nodes are its GPU's, which its siblings have too.
  if (device.is_slice && !device.nodes.empty()) return is_listed(device.nodes.front());
  return has(device.nodes, is_listed);
}

bool is_vendors(const Inventory& inventory, const Strings& files) {
  return has(inventory.devices, [&](const Device& device) { return is_among(device, files); });
}

// As people sort them: /dev/nvidia9 comes before /dev/nvidia10.
GpuOrder sorted_by_name(GpuOrder gpus) {
  const auto key = [](const Strings& files) {
    std::vector<std::pair<std::string, std::size_t>> parts;
    for (const std::string& file : files) {
      const std::size_t digits = file.find_last_not_of("0123456789") + 1;
      parts.emplace_back(file.substr(0, digits), parse_number(file.substr(digits)).value_or(0));
    }
    return parts;
  };
  std::sort(gpus.begin(), gpus.end(), [&](const Strings& a, const Strings& b) { return key(a) < key(b); });
  return gpus;
}

// In the order of the vendor's library, which is that of our indices, but with a GPU's slices by name.
GpuOrder detected_gpus(const Inventory& inventory) {
  GpuOrder gpus;
  for (const Device& device : inventory.devices) {
    if (device.nodes.empty() || device.is_slice) continue;
    GpuOrder slices;
    for (const Device& slice : inventory.devices) {
      if (slice.is_slice && slice.pci_address == device.pci_address && !slice.nodes.empty())
        slices.push_back({device.nodes.front().path, slice.nodes.front().path});
    }
    append(gpus, slices.empty() ? GpuOrder{{device.nodes.front().path}} : sorted_by_name(slices));
  }
  return gpus;
}

bool detects(const SlurmNode& node, std::string_view method) {
  return !method.empty() && (node.autodetect.find(method) != std::string::npos || node.autodetect == "full");
}

// Slurm keeps what it detects to the files that gres.conf lists, if those are all that the node declares. It
// counts other vendors' files last.
GpuOrder in_librarys_order(const SlurmNode& node, const Inventory& inventory) {
  GpuOrder gpus = detected_gpus(inventory);
  if (!node.gpu_files.empty() && node.gpu_files.size() >= node.gpu_count) {
    std::erase_if(gpus, [&](const Strings& detected) {
      return !has(node.gpu_files, [&](const Strings& listed) { return contains(listed, detected.back()); });
    });
  }
  for (const Strings& files : sorted_by_name(node.gpu_files)) {
    if (!is_vendors(inventory, files)) gpus.push_back(files);
  }
  return gpus;
}

// Each order in which Slurm may have counted. There is more than one where that depends on how it was built.
std::vector<GpuOrder> possible_orders(const VendorInfo& vendor, const SlurmNode& node,
                                      const Inventory& inventory) {
  if (node.autodetect.empty())
    return {node.gpu_files.empty() ? sorted_by_name(detected_gpus(inventory)) : node.gpu_files};
  std::vector<GpuOrder> orders;
  if (detects(node, vendor.slurm_autodetect)) orders.push_back(in_librarys_order(node, inventory));
  if (detects(node, vendor.slurm_autodetect_by_name))
    orders.push_back(sorted_by_name(in_librarys_order(node, inventory)));
  if (!orders.empty()) return orders;
  // Another vendor's detection sorts our files too, if it works on this node, and may put its own first.
  GpuOrder ours_last = sorted_by_name(node.gpu_files);
  std::stable_partition(ours_last.begin(), ours_last.end(),
                        [&](const Strings& files) { return !is_vendors(inventory, files); });
  return {node.gpu_files, sorted_by_name(node.gpu_files), ours_last};
}

auto granted_in(const GpuOrder& gpus, const SlurmJob& job, const Inventory& inventory) {
  decltype(SlurmShare::positions) positions;
  for (std::size_t position = 0; position < gpus.size(); ++position) {
    for (const Device& device : inventory.devices) {
      if (contains(job.granted, std::to_string(position)) && is_among(device, gpus[position]))
        positions.emplace(device.nodes.front().path, std::to_string(position));
    }
  }
  return positions;
}

// Empty if the job's positions lead to the same devices whichever way Slurm has counted.
std::string why_unsure(const std::vector<GpuOrder>& orders, const SlurmJob& job, const Inventory& inventory) {
  const SlurmNode& node = job.node;
  if (!node.why_unknown.empty()) return node.why_unknown;
  const std::size_t count = orders.front().size();
  if (node.gpu_count != 0 && node.gpu_count != count)
    return fmt::format("slurm.conf declares {} GPUs for this node, but gres.conf leads to {}", node.gpu_count,
                       count);
  for (const std::string& position : job.granted) {
    if (node.has_gres_conf && parse_number(position).value_or(count) >= count)
      return fmt::format("the job has GPU {}, but gres.conf leads to only {}", excerpt(position), count);
  }
  const auto devices_in = [&](const GpuOrder& order) {
    Strings paths;
    for (const auto& granted : granted_in(order, job, inventory)) paths.push_back(granted.first);
    return paths;
  };
  if (!has(orders, [&](const GpuOrder& other) { return devices_in(other) != devices_in(orders.front()); }))
    return {};
  return fmt::format("AutoDetect={} may have changed the order of gres.conf's files",
                     excerpt(node.autodetect));
}

// Without the job's variables, only a cgroup or a variable of the user's keeps it off other jobs' devices.
void require_no_need_of_variables(const VendorInfo& vendor, const SlurmJob& job, const Inventory& inventory) {
  const SlurmNode& node = job.node;
  const auto is_set = [&](std::string_view name) { return job.indices.contains(name); };
  const bool is_known = node.has_slurm_conf && node.why_unknown.empty();
  if (node.constrains_devices || has(vendor.index_variables, is_set) ||
      (is_known && !(node.has_gres_conf && slurm_hands_out(vendor, job, inventory))))
    return;
  throw Error(
      "cannot tell which {} devices are this Slurm job's, because its SLURM_ variables did not reach us",
      vendor.title)
      .with_remedy("start Apptainer with `accel-ctk exec`, or give Podman --env 'SLURM*'");
}

}  // namespace

bool slurm_hands_out(const VendorInfo& vendor, const SlurmJob& job, const Inventory& inventory) {
  return has(possible_orders(vendor, job.node, inventory).front(),
             [&](const Strings& files) { return is_vendors(inventory, files); });
}

std::optional<SlurmShare> withhold_other_jobs_devices(const VendorInfo& vendor, const SlurmJob& job,
                                                      Inventory& inventory) {
  if (!job.exists || inventory.devices.empty()) return std::nullopt;
  if (job.has_lost_variables) {
    require_no_need_of_variables(vendor, job, inventory);
    return std::nullopt;
  }
  // On a cluster that hands out whole nodes, Slurm says nothing about devices.
  const SlurmNode& node = job.node;
  const bool says_nothing = !node.has_gres_conf && node.why_unknown.empty() && job.granted.empty();
  if (says_nothing || !slurm_hands_out(vendor, job, inventory)) return std::nullopt;

  const std::vector<GpuOrder> orders = possible_orders(vendor, node, inventory);
  if (node.why_unknown.empty() && node.gpu_files.empty() && job.granted.size() >= orders.front().size())
    return std::nullopt;
  if (const std::string why = job.granted.empty() ? "" : why_unsure(orders, job, inventory); !why.empty()) {
    // The job's cgroup has let it open every one of the vendor's devices.
    if (node.constrains_devices) return std::nullopt;
    throw Error("cannot tell which {} devices Slurm has granted to this job: {}", vendor.title, why)
        .with_remedy(
            "have the administrator set ConstrainDevices=yes, or use the lines of `accel-ctk list --gres`");
  }
  const GpuOrder& gpus = orders.front();
  const auto is_ours = [&](const Strings& files) { return is_vendors(inventory, files); };
  const auto leading = std::find_if_not(gpus.begin(), gpus.end(), is_ours) - gpus.begin();
  SlurmShare share{granted_in(gpus, job, inventory), leading == std::ssize(detected_gpus(inventory))};
  for (Device& device : inventory.devices) {
    if (!device.nodes.empty() && share.positions.contains(device.nodes.front().path)) continue;
    device.withheld =
        Problem::warning("Slurm has not granted it to this job").with_remedy("ask for it with --gres");
  }
  return share;
}

}  // namespace accel
