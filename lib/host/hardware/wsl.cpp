#include "host/hardware/wsl.hpp"

#include "host/driver/root.hpp"
#include "host/hardware/devices.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

constexpr const char* kWslNode = "/dev/dxg";

}  // namespace

bool is_wsl2() { return find_node("/", kWslNode).has_value(); }

Inventory wsl_inventory() {
  Device all{.index = "0", .model = "all GPUs of the Windows host"};
  add_node(all, "/", kWslNode, Need::required);
  return {.state = Inventory::State::ready, .devices{all}, .is_indivisible = true};
}

std::vector<DriverFile> add_wsl_directories(Needs& needs) {
  // At their own paths, which the libraries get from Windows at run time.
  for (const char* directory : {kWslLibraries, "/usr/lib/wsl/drivers"}) {
    if (const auto source = real_path(directory)) needs.mounts.push_back({*source, directory, false, "WSL2"});
  }
  std::vector<DriverFile> files;
  for (const std::string& name : list_directory(kWslLibraries)) {
    if (!name.starts_with("lib") || name.find(".so") == std::string::npos) continue;
    const auto library =
        read_library(DriverRoot("/"), fmt::format("{}/{}", kWslLibraries, name), needs.problems);
    // Windows has a copy of the file for each name, where Linux would have a link.
    if (library)
      add_once({.source = library->path, .names{name}, .reason = "WSL2", .glibc = library->elf.glibc_needed},
               files);
  }
  return files;
}

}  // namespace accel
