#pragma once

#include "admin/recorder.hpp"
#include "configure/settings_import.hpp"
#include "host/vendor.hpp"
#include "sys/tree.hpp"

namespace accel::ctk {

// accel-ctk under the name of a program of the vendor's toolkit. `run` returns the exit status. It gets every
// vendor's settings, which `configure --replace` imports.
struct Shim {
  std::string_view name;
  int (*run)(Strings arguments, const configure::SettingsSources& sources) = nullptr;
};

// The part of a vendor that only accel-ctk links. A function that is null does not apply.
struct VendorTools {
  const VendorInfo* info = nullptr;
  configure::SettingsSource settings_source;

  // For doctor.
  Problems (*check_huge_pages)() = nullptr;
  Problems (*check_management_library)() = nullptr;
  Problems (*check_daemons)() = nullptr;

  // For snapshot. The first two are shell patterns, and name only files that we read, so that no serial
  // number is ever recorded.
  Strings kernel_files;
  Strings nodes;
  Strings library_directories;
  Strings tool_directories;
  void (*record_more)(const VendorSettings& settings, const Strings& library_directories,
                      Recorder& recorder) = nullptr;

  // For `doctor --run`: the function that starts the vendor's library, and the nodes that can be opened
  // without disturbing a job. Without `may_open`, all can.
  std::string_view start_library;
  std::string_view start_function;
  bool (*may_open)(const Node& node) = nullptr;

  // For inspect, where images carry the driver. The first runs in the confined reader, and returns nothing if
  // it cannot tell.
  std::string (*read_image_release)(const Tree& rootfs) = nullptr;
  Problem (*judge_image_release)(const std::string& release, const std::string& driver_version) = nullptr;

  std::vector<Shim> shims;

  // A hidden command, which Lookup::output_of_helper runs. It returns what to print.
  std::string_view helper_command;
  std::string (*run_helper)(const VendorSettings& settings, const Strings& arguments) = nullptr;
};

}  // namespace accel::ctk
