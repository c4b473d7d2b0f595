#include <fmt/format.h>

#include <array>

#include "admin/survey.hpp"
#include "app/vendors.hpp"
#include "ctk/snapshot/snapshot.hpp"
#include "ctk/vendor_list.hpp"
#include "host/hardware/devices.hpp"
#include "host/hardware/pci.hpp"
#include "sys/file.hpp"

namespace accel::ctk {
namespace {

// What several vendors' code reads.
constexpr std::array kSharedFiles{
    "/sys/module/firmware_class/parameters/path",
    "/sys/kernel/mm/hugepages/hugepages-2048kB/{nr,free}_hugepages",
    "/sys/class/drm/{card*,renderD*,renderD*/device}",
    "/sys/module/ib_core/parameters/netns_mode",
    "/sys/class/infiniband_verbs/uverbs*/{ibdev,device}",
    "/sys/class/infiniband/*/{ports/*/{state,link_layer},device/{vendor,class,numa_node,local_cpulist}}"};
constexpr std::array kSharedNodes{"/dev/infiniband/{uverbs*,rdma_cm}", "/dev/dri/{card,renderD}*",
                                  "/dev/dxg"};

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

void record_pci_devices(const VendorInfo& vendor, Recorder& recorder) {
  for (const PciCard& card : cards_on_bus(vendor)) {
    const std::string device = "/sys/bus/pci/devices/" + card.address;
    recorder.add_matches(
        device +
        "/{vendor,device,class,numa_node,local_cpulist,uevent,subsystem,driver,drm/*,infiniband_verbs/*,"
        "current_compute_partition,current_memory_partition}");
    record_ports(device, recorder);
  }
}

}  // namespace

void record_kernel_files(const Settings& settings, Recorder& recorder) {
  for (const Vendor& vendor : vendors()) record_pci_devices(vendor, recorder);
  for (const RdmaAdapter& adapter : read_rdma(vendors()).adapters) {
    if (!adapter.pci_address.empty()) recorder.add("/sys/bus/pci/devices/" + adapter.pci_address);
  }
  for (const char* pattern : kSharedFiles) recorder.add_matches(pattern);
  for (const VendorTools& tools : vendor_tools()) {
    for (const std::string& pattern : tools.kernel_files) recorder.add_matches(pattern);
    Strings nodes = tools.nodes;
    nodes.insert(nodes.end(), kSharedNodes.begin(), kSharedNodes.end());
    for (const std::string& root : {std::string("/"), settings.vendors.at(tools.info->name).device_root}) {
      for (const std::string& pattern : nodes)
        recorder.add_matches(under(root, pattern), Recorder::Content::left_out);
    }
  }
}

}  // namespace accel::ctk
