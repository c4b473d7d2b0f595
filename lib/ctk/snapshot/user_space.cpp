#include <fmt/format.h>

#include "ctk/snapshot/snapshot.hpp"
#include "ctk/vendor_list.hpp"
#include "host/driver/root.hpp"
#include "host/hardware/devices.hpp"
#include "loader/platform.hpp"
#include "sys/file.hpp"

namespace accel::ctk {
namespace {

constexpr auto kNameOnly = Recorder::Content::left_out;

Strings library_directories(const VendorTools& tools, const VendorSettings& settings) {
  const DriverRoot root(settings.driver_root);
  Strings directories = system_library_directories();
  append(directories, settings.library_directories);
  append(directories, tools.library_directories);
  append(directories, root.cached_directories());
  return directories;
}

// The most that any container could get, whatever the settings allow. Empty after half a driver upgrade.
Needs whole_driver(const Vendor& vendor, const VendorSettings& settings) try {
  Lookup lookup;
  const Inventory inventory = vendor.find_devices(settings, lookup);
  if (inventory.state != Inventory::State::ready) return {};
  Needs needs = vendor.find_needs(
      {&vendor, settings, inventory, {}}, {},
      {.driver_capabilities{vendor.driver_capabilities.begin(), vendor.driver_capabilities.end()}}, lookup);
  for (const Device& device : inventory.devices) append(needs.nodes, device.nodes);
  return needs;
} catch (const Error&) {
  return {};
}

// A stand-in for the distribution's libz or libstdc++ would break the machine that replays the snapshot.
bool is_distribution_library(const DriverFile& file) {
  return file.kind == DriverFile::Kind::dependency &&
         contains(system_library_directories(), parent_path(file.source));
}

// A plan has each file's real path. The links that led there are found by the file's names.
void record_file(const DriverFile& file, const std::string& root, const Strings& directories,
                 Recorder& recorder) {
  // An ICD file holds only the name of a library, which decides where that is linked.
  const bool is_icd = file.kind == DriverFile::Kind::data && !file.needed.empty();
  recorder.add(file.source, is_icd ? Recorder::Content::kept : kNameOnly, root);
  Strings paths = file.image_paths;
  for (const std::string& name : file.names) {
    for (const std::string& directory : directories) paths.push_back(fmt::format("{}/{}", directory, name));
  }
  for (const std::string& path : paths) {
    if (DriverRoot(root).resolve(path) == file.source) recorder.add(under(root, path), kNameOnly, root);
  }
}

}  // namespace

void record_user_space(const Vendor& vendor, const Settings& settings, Recorder& recorder) {
  const VendorTools& tools = tools_of(vendor);
  const VendorSettings& own = settings.vendors.at(vendor.name);
  const Strings directories = library_directories(tools, own);
  Strings tool_directories{"/usr/bin", "/usr/sbin", "/usr/local/bin"};
  append(tool_directories, tools.tool_directories);
  append(tool_directories, own.tool_directories);
  const Needs needs = whole_driver(vendor, own);
  for (const Driver& driver : needs.steps.drivers) {
    for (const DriverFile& file : driver.files) {
      if (is_distribution_library(file)) continue;
      record_file(file, own.driver_root, file.kind == DriverFile::Kind::tool ? tool_directories : directories,
                  recorder);
    }
  }
  for (const Node& node : needs.nodes) {
    if (!node.host_path.empty()) recorder.add(node.host_path, kNameOnly);
  }
  for (const Symlink& link : needs.steps.device_links) recorder.add(link.path, kNameOnly);
  for (const Mount& mount : needs.mounts) recorder.add(mount.source, kNameOnly, own.driver_root);
  if (tools.record_more != nullptr) tools.record_more(own, directories, recorder);
}

void record_linker_directories(Recorder& recorder) {
  std::string lines;
  for (const std::string& directory : DriverRoot("/").cached_directories()) {
    if (!recorder.has_library_in(real_path(directory).value_or(""))) continue;
    recorder.add(directory);
    lines += directory + "\n";
  }
  if (!lines.empty()) recorder.add_text("/etc/ld.so.conf.d/snapshot.conf", lines);
}

}  // namespace accel::ctk
