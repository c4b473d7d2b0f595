#include "ctk/snapshot/kernel_files.hpp"

#include <fmt/format.h>

#include <array>

#include "ctk/nvml.hpp"
#include "ctk/pci_bus.hpp"
#include "sys/file.hpp"
#include "vendors/common/hardware.hpp"
#include "vendors/nvidia/nvml_report.hpp"
#include "vendors/nvidia/procfs.hpp"

namespace accel::ctk {
namespace {

constexpr std::array kPatterns{
    "/sys/module/{habanalabs,nvidia,nvidia_uvm,amdgpu}/version",
    "/sys/module/firmware_class/parameters/path",
    "/sys/kernel/mm/hugepages/hugepages-2048kB/{nr,free}_hugepages",
    "/sys/class/{accel/accel*/device,habanalabs/hl*}/{pci_addr,device_type,module_id,driver_ver,status}",
    "/sys/class/drm/{card*,renderD*,renderD*/device}",
    "/sys/devices/virtual/kfd/kfd/topology/nodes/*/properties",
    "/sys/devices/soc0/family",
    "/etc/nv_tegra_release",
    "/proc/driver/nvidia/{version,params}",
    "/proc/driver/nvidia/capabilities/mig/{config,monitor}",
    "/proc/driver/nvidia/capabilities/gpu*/{mig,mig/gi*/access,mig/gi*/ci*/access}",
    "/proc/driver/nvidia-caps/mig-minors"};

constexpr const char* kNodes =
    "/dev/{accel/accel*,hl[0-9_]*,infiniband/{uverbs*,rdma_cm},kfd,dri/{card,renderD}*,nvidia*,nvidia-caps*/"
    "*,"
    "gdrdrv,dxg}";

void record_ports(const std::string& device, Recorder& recorder) {
  for (const std::string& name : list_directory(device + "/net")) {
    const std::string directory = fmt::format("{}/net/{}/", device, name);
    recorder.add_matches(directory + "{address,dev_port}");
    recorder.add_entry(name, {{"port", name},
                              {"peer", fmt::format("peer{}", recorder.entries().size())},
                              {"mac", read_attribute(directory + "address")},
                              {"mtu", parse_number(read_attribute(directory + "mtu")).value_or(1500)}});
  }
}

void record_pci_devices(Recorder& recorder) {
  for (const std::string& device : matches_of("/sys/bus/pci/devices/*")) {
    if (accelerator_kind(read_attribute(device + "/vendor"), read_attribute(device + "/class")) == nullptr) {
      continue;
    }
    recorder.add_matches(device +
                         "/{vendor,device,class,numa_node,uevent,subsystem,driver,drm/*,infiniband_verbs/*,"
                         "current_compute_partition,current_memory_partition}");
    record_ports(device, recorder);
  }
}

// Only known lines, since a later driver may add one that identifies the card.
std::string known_lines(const std::string& information) {
  const Strings keys{
      "Model:",        "IRQ:",          "GPU UUID:",     "Video BIOS:",   "Bus Type:",   "DMA ",
      "Bus Location:", "Device Minor:", "GPU Firmware:", "GPU Excluded:", "Blacklisted:"};
  Strings lines = split(information, "\n");
  std::erase_if(lines, [&](const std::string& line) { return !starts_with_any(line, keys); });
  return join(lines, "\n") + "\n";
}

std::string information_file(const std::string& pci_address) {
  return fmt::format("{}/gpus/{}/information", nvidia::kProcDirectory, pci_address);
}

// In the words of the test rig's stand-in for NVML.
std::string nvml_answers(const nvidia::NvmlReport& report) {
  if (!report.failure.empty()) return "fail 999\n";
  Strings cuda = split(report.cuda_version, ".");
  cuda.resize(2);
  std::string text = fmt::format(
      "cuda {}\n", parse_number(cuda[0]).value_or(0) * 1000 + parse_number(cuda[1]).value_or(0) * 10);
  for (const nvidia::NvmlReport::Gpu& gpu : report.gpus) {
    const auto information = nvidia::parse_gpu_information(read_attribute(information_file(gpu.pci_address)));
    const std::string model = information.model.empty() ? "Unknown" : information.model;
    const auto brand = std::find(kNvmlBrands.begin(), kNvmlBrands.end(), gpu.brand) - kNvmlBrands.begin();
    text += fmt::format("gpu {} {} minor={} brand={} arch={} mig=0 {}\n", gpu.uuid, gpu.pci_address,
                        information.minor.value_or(0), brand,
                        gpu.compute_capability.empty() ? "0.0" : gpu.compute_capability, model);
    for (const nvidia::NvmlReport::Slice& slice : gpu.slices) {
      text += fmt::format("mig {} {} slot={} gi={} ci={} {}\n", slice.uuid, gpu.uuid, slice.index,
                          slice.gpu_instance, slice.compute_instance, model);
    }
  }
  return text;
}

void record_nvidia_gpus(Recorder& recorder) {
  if (!exists(nvidia::kProcDirectory)) return;
  for (const std::string& path : matches_of(information_file("*"))) {
    recorder.add_text(path, known_lines(read_attribute(path)));
  }
  recorder.add("/proc/devices");
  recorder.add_text("/run/rig/nvml", nvml_answers(nvidia::ask_nvml()));
}

}  // namespace

void record_kernel_files(const Settings& settings, Recorder& recorder) {
  record_pci_devices(recorder);
  for (const char* pattern : kPatterns) recorder.add_matches(pattern);
  record_nvidia_gpus(recorder);
  for (const std::string& root : {std::string("/"), settings.gaudi.device_root, settings.nvidia.device_root,
                                  settings.amd.device_root}) {
    recorder.add_matches(under(root, kNodes), Recorder::Content::left_out);
  }
}

}  // namespace accel::ctk
