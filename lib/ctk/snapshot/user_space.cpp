#include "ctk/snapshot/user_space.hpp"

#include <fmt/format.h>

#include "loader/platform.hpp"
#include "sys/file.hpp"
#include "vendors/common/driver_root.hpp"
#include "vendors/common/hardware.hpp"

namespace accel::ctk {
namespace {

constexpr auto kNameOnly = Recorder::Content::left_out;

Strings library_directories(const DriverRoot& root) {
  Strings directories = system_library_directories();
  append(directories, {multiarch_directory() + "/nvidia/current", "/usr/local/nvidia/lib64",
                       "/usr/local/nvidia/lib", "/usr/lib/habanalabs", "/opt/rocm/lib", "/opt/rocm/lib64"});
  append(directories, root.cached_directories());
  return directories;
}

// The most that any container could get. Empty if planning refuses, as after half a driver upgrade.
Plan widest_plan(const Vendor& vendor, const Settings& settings) {
  Plan plan;
  try {
    const Inventory inventory = vendor.discover(settings, "", Names::needed);
    if (inventory.state != Inventory::State::ready) return plan;
    Grant grant;
    grant.driver_capabilities.assign(vendor.driver_capabilities.begin(), vendor.driver_capabilities.end());
    vendor.add_needs({settings, Container{}, inventory, grant}, plan);
  } catch (const std::runtime_error&) {
    return {};
  }
  return plan;
}

// A stand-in for the distribution's libz or libstdc++ would break the machine that replays the snapshot.
bool is_distribution_library(const DriverFile& file) {
  return file.kind == DriverFile::Kind::dependency &&
         contains(system_library_directories(), parent_path(file.source));
}

// A plan has each file's real path. The links that led there are found by the file's names.
void record_file(const DriverFile& file, const std::string& root, Strings directories, Recorder& recorder) {
  recorder.add(file.source, kNameOnly, root);
  if (file.kind == DriverFile::Kind::tool) {
    directories = {"/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/nvidia/bin", "/opt/rocm/bin"};
  }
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
  const std::string& root = (settings.*vendor.settings).driver_root;
  const Strings directories = library_directories(DriverRoot(root));
  const Plan plan = widest_plan(vendor, settings);
  for (const Stack& stack : plan.steps.stacks) {
    for (const DriverFile& file : stack.files) {
      if (!is_distribution_library(file)) record_file(file, root, directories, recorder);
    }
  }
  for (const Mount& mount : plan.mounts) recorder.add(mount.source, kNameOnly, root);
  if (!vendor.driver_comes_from_host) return;
  // Those of other versions too, which are why planning refuses.
  for (const std::string& directory : directories) {
    recorder.add_matches(under(root, directory) + "/lib{cuda,nvidia-ml,nvidia-glcore}.so*", kNameOnly, root);
  }
  recorder.add_matches(under(root, "/etc/cufile.json"), kNameOnly, root);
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
