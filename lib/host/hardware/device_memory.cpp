#include "host/hardware/device_memory.hpp"

#include "host/hardware/devices.hpp"
#include "sys/file.hpp"

namespace accel {

void read_memory_regions(Device& device) {
  std::uint64_t capacity = 0;
  for (const std::string& line : split(read_attribute("/sys/fs/cgroup/dmem.capacity"), "\n")) {
    const Strings words = split(line, " ");
    const std::uint64_t bytes = words.size() == 2 ? parse_number(words[1]).value_or(0) : 0;
    if (bytes == 0 || !line.starts_with("drm/" + device.pci_address + "/vram")) continue;
    device.memory_regions.push_back(words[0]);
    capacity += bytes;
  }
  if (capacity != 0) device.memory = capacity;
  device.why_no_limit =
      capacity != 0 ? "" : "the kernel's dmem controller (CONFIG_CGROUP_DMEM) has no region for it";
}

std::optional<std::uint64_t> read_dmem_use(const Device& device, const std::string& cgroup) {
  const std::string text = read_attribute(cgroup + "/dmem.current");
  if (text.empty()) return std::nullopt;
  std::uint64_t bytes = 0;
  for (const std::string& region : device.memory_regions)
    bytes += parse_number(field(text, region, ' ')).value_or(0);
  return bytes;
}

}  // namespace accel
