#include <fmt/format.h>

#include <array>

#include "app/vendors.hpp"
#include "ctk/cdi.hpp"
#include "ctk/doctor/checks.hpp"
#include "model/refusal.hpp"
#include "sys/file.hpp"

namespace accel::ctk {
namespace {

using enum Finding::Status;

// Where engines look. Of two files that define a device, the one in the later directory wins; two in the same
// directory cancel each other.
constexpr std::array<std::string_view, 2> kDirectories{"/etc/cdi", kCdiDirectory};

// In JSON and YAML alike, the kind is the word after "kind".
bool is_of_kind(const std::string& text, std::string_view kind) {
  const Strings words = split(text, " \t\r\n\"':,{}");
  const std::array<std::string_view, 2> wanted{"kind", kind};
  return std::search(words.begin(), words.end(), wanted.begin(), wanted.end()) != words.end();
}

Strings rival_files(const Vendor& vendor) {
  Strings paths;
  for (const std::string_view directory : kDirectories) {
    for (const std::string& name : list_directory(std::string(directory))) {
      const std::string path = fmt::format("{}/{}", directory, name);
      const bool is_read = name.ends_with(".json") || name.ends_with(".yaml");
      if (is_read && name != cdi_file_name(vendor) && is_of_kind(read_attribute(path), vendor.cdi_kind)) {
        paths.push_back(path);
      }
    }
  }
  return paths;
}

Finding freshness(const std::string& path, const Vendor& vendor, const SettingsFile& file) {
  const std::string directory = parent_path(path);
  const std::string command = fmt::format("run `accel-ctk cdi generate{}`",
                                          directory == kCdiDirectory ? "" : " --output-dir " + directory);
  try {
    if (read_file(path) == current_cdi_text(vendor, file)) return {ok, path + " is current"};
  } catch (const Refusal&) {
    return {fault, path + " is for a driver that does not work now", "repair the driver, then " + command};
  }
  return {fault, path + " is stale: the devices, driver or settings have changed", command};
}

Finding conflict(const std::string& ours, const std::string& rival, const Vendor& vendor) {
  const bool cancel = parent_path(ours) == parent_path(rival);
  const std::string& winner = parent_path(ours) == kCdiDirectory ? ours : rival;
  return {cancel ? fault : warning,
          fmt::format("{} and {} both define {}, so engines {}", rival, ours, vendor.cdi_kind,
                      cancel ? "refuse the devices that both name" : "prefer " + winner),
          fmt::format("delete {}, and turn off the service that writes it", rival)};
}

}  // namespace

Findings check_cdi(const HostFacts& host) {
  if (!host.file.errors.empty()) return {};  // Without the settings there is nothing to compare with.
  Findings findings;
  for (const Vendor& vendor : vendors()) {
    for (const std::string_view directory : kDirectories) {
      const std::string ours = fmt::format("{}/{}", directory, cdi_file_name(vendor));
      if (!exists(ours)) continue;
      findings.push_back(freshness(ours, vendor, host.file));
      for (const std::string& rival : rival_files(vendor)) findings.push_back(conflict(ours, rival, vendor));
    }
  }
  if (findings.empty()) {
    findings.push_back({ok, "no files of ours; only `--device VENDOR/CLASS=NAME` needs them"});
  }
  return findings;
}

}  // namespace accel::ctk
