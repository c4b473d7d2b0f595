#include <unistd.h>

#include "ctk/commands/commands.hpp"
#include "host/hardware/pci.hpp"
#include "sys/file.hpp"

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

std::string slurm_node_name() {
  if (const char* name = std::getenv("SLURMD_NODENAME")) return name;
  const std::string host = read_attribute("/proc/sys/kernel/hostname");
  return host.substr(0, host.find('.'));
}

std::string files_of(const Device& device) {
  if (!device.is_slice) return "File=" + device.nodes.front().path;
  Strings paths;
  for (const Node& node : device.nodes) paths.insert(paths.begin(), node.path);
  return "MultipleFiles=" + join(paths, ",");
}

}  // namespace

std::string gres_text(const std::vector<Survey>& surveys) {
  const SlurmCores cores;
  const std::string node = printable(slurm_node_name());
  std::string lines;
  std::size_t count = 0;
  for (const Survey& survey : surveys) {
    std::vector<Device> devices;
    for (const Device& device : survey.is_enabled ? survey.inventory.devices : std::vector<Device>{}) {
      if (device.fault || device.is_excluded || device.nodes.empty()) {
        lines += printable(fmt::format("# {} {} is left out: {}", survey.vendor->title, device.index,
                                       device.fault ? device.fault->what : "it is excluded")) +
                 "\n";
      } else if (!is_sliced(device, survey.inventory.devices)) {
        devices.push_back(device);
      }
    }
    // Slurm wants the files in rising order.
    std::stable_sort(devices.begin(), devices.end(), [](const Device& a, const Device& b) {
      return a.nodes.front().number < b.nodes.front().number;
    });
    for (const Device& device : devices) {
      const std::string near = cores.near(parse_cpu_list(read_pci_place(device.pci_address).cpus));
      lines += fmt::format("NodeName={} Name=gpu {}{}\n", node, files_of(device),
                           near.empty() ? "" : " Cores=" + near);
    }
    count += devices.size();
  }
  if (count == 0) return lines + "# No accelerators found.\n";
  return fmt::format("# slurm.conf needs GresTypes=gpu, and Gres=gpu:{} on this node's line.\n{}", count,
                     lines);
}

}  // namespace accel::ctk
