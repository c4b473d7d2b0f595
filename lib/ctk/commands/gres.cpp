
#include "ctk/commands/commands.hpp"
#include "host/hardware/pci.hpp"
#include "host/schedulers/slurm_node.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel::ctk {
namespace {

// Slurm numbers cores, not CPUs, and counts them socket by socket. It wants a device's cores to be whole
// sockets.
class SlurmCores {
 public:
  SlurmCores() {
    CpuSet cpus;
    for (const std::string& name : list_directory("/sys/devices/system/cpu")) {
      if (const auto cpu = number_after("cpu", name)) cpus.insert(*cpu);
    }
    for (const unsigned cpu : cpus) {
      const std::string directory = fmt::format("/sys/devices/system/cpu/cpu{}/topology/", cpu);
      const std::string id = read_attribute(directory + "physical_package_id");
      if (id.empty()) continue;  // It is offline.
      auto socket =
          std::find_if(sockets_.begin(), sockets_.end(), [&](const Socket& known) { return known.id == id; });
      if (socket == sockets_.end()) socket = sockets_.insert(socket, {id});
      socket->cpus.insert(cpu);
      socket->cores.insert(read_attribute(directory + "thread_siblings_list"));
    }
  }

  [[nodiscard]] std::string near(const CpuSet& cpus) const {
    std::set<unsigned> cores;
    unsigned next = 0;
    for (const Socket& socket : sockets_) {
      const bool is_near = has(cpus, [&](unsigned cpu) { return socket.cpus.contains(cpu); });
      for (std::size_t i = 0; i < socket.cores.size(); ++i, ++next) {
        if (is_near) cores.insert(next);
      }
    }
    return format_ranges(cores);
  }

 private:
  struct Socket {
    std::string id;
    CpuSet cpus;
    std::set<std::string> cores;
  };
  std::vector<Socket> sockets_;
};

std::string files_of(const Device& device) {
  if (!device.is_slice) return "File=" + device.nodes.front().path;
  Strings paths;
  for (const Node& node : device.nodes) paths.insert(paths.begin(), node.path);
  return "MultipleFiles=" + join(paths, ",");
}

// As Slurm's own detection spells a model, such as nvidia_h100_80gb_hbm3. Slices of any size share a type.
std::string type_of(const VendorInfo& vendor, const Device& device) {
  std::string name = lower(device.model) + (device.is_slice ? " slice" : "");
  if (!name.starts_with(vendor.name)) name.insert(0, fmt::format("{} ", vendor.name));
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  return join(split(name, " "), "_");
}

// In the rising order of their files, as Slurm wants them. `comments` gets a line for each that is left out.
std::vector<Device> devices_to_hand_out(const Survey& survey, std::string& comments) {
  std::vector<Device> devices;
  for (const Device& device : survey.is_enabled ? survey.inventory.devices : std::vector<Device>{}) {
    if (device.fault || device.is_excluded || device.nodes.empty()) {
      comments += printable(fmt::format("# {} {} is left out: {}", survey.vendor->title, device.index,
                                        device.fault ? device.fault->what : "it is excluded")) +
                  "\n";
    } else if (!is_sliced(device, survey.inventory.devices)) {
      devices.push_back(device);
    }
  }
  std::stable_sort(devices.begin(), devices.end(), [](const Device& a, const Device& b) {
    return a.nodes.front().number < b.nodes.front().number;
  });
  return devices;
}

}  // namespace

std::string gres_text(const std::vector<Survey>& surveys) {
  std::string comments;
  Strings types;
  std::map<std::string, std::vector<Device>> by_type;
  Strings flags;
  for (const Survey& survey : surveys) {
    const std::vector<Device> devices = devices_to_hand_out(survey, comments);
    if (!devices.empty() && !survey.vendor->slurm_flag.empty()) flags.emplace_back(survey.vendor->slurm_flag);
    for (const Device& device : devices) {
      const std::string type = type_of(*survey.vendor, device);
      if (!by_type.contains(type)) types.push_back(type);
      by_type[type].push_back(device);
    }
  }
  if (types.empty()) return comments + "# No accelerators found.\n";

  const SlurmCores cores;
  const std::string node = printable(slurm_node_name({own_environment()}));
  // Without flags Slurm sets every vendor's variable. It wants the same ones on all of a node's lines.
  const std::string flag_list = flags.empty() ? "no_gpu_env" : join(flags, ",");
  Strings counts;
  std::string lines;
  for (const std::string& type : types) {
    counts.push_back(fmt::format("gpu:{}:{}", type, by_type[type].size()));
    for (const Device& device : by_type[type]) {
      const std::string near = cores.near(parse_cpu_list(read_pci_place(device.pci_address).cpus));
      lines += fmt::format("NodeName={} Name=gpu Type={} {}{} Flags={}\n", node, type, files_of(device),
                           near.empty() ? "" : " Cores=" + near, flag_list);
    }
  }
  return fmt::format("# slurm.conf needs GresTypes=gpu, and Gres={} on this node's line.\n{}{}",
                     join(counts, ","), comments, lines);
}

}  // namespace accel::ctk
