#include <fmt/format.h>

#include <array>

#include "admin/cdi.hpp"
#include "app/vendors.hpp"
#include "base/problem.hpp"
#include "ctk/doctor/checks.hpp"
#include "sys/file.hpp"

namespace accel::ctk {
namespace {

Strings rival_files(const Vendor& vendor) {
  Strings paths;
  for (const std::string_view directory : kCdiDirectories) append(paths, rival_cdi_files(vendor, directory));
  return paths;
}

Problem freshness(const std::string& path, const Vendor& vendor, const SettingsFile& file) {
  const std::string directory = parent_path(path);
  const std::string command = fmt::format("run `accel-ctk cdi generate{}`",
                                          directory == kCdiDirectory ? "" : " --output-dir " + directory);
  try {
    Problems ignored;
    const auto json = current_cdi_text(vendor, file, ignored);
    if (json && read_file(path) == in_format_of(path, *json)) return {Severity::note, path + " is current"};
  } catch (const Error&) {
    return {Severity::error, path + " is for a driver that does not work now",
            "repair the driver, then " + command};
  }
  return {Severity::error, path + " is stale: the devices, driver or settings have changed", command};
}

// `is_overridden`: engines take the devices that our file names from ours.
Problem soundness(const std::string& path, bool is_overridden) {
  const std::string flaw = flaw_of_cdi_file(path);
  if (flaw.empty()) return {Severity::note, path + " is another tool's, and the files that it names exist"};
  return {is_overridden ? Severity::warning : Severity::error,
          fmt::format("{} is broken, because {}{}", path, flaw, is_overridden ? "; engines prefer ours" : ""),
          "delete it, and run `accel-ctk cdi generate`"};
}

Problem conflict(const std::string& ours, const std::string& rival, const Vendor& vendor) {
  const bool cancel = parent_path(ours) == parent_path(rival);
  const std::string& winner = parent_path(ours) == kCdiDirectory ? ours : rival;
  return {cancel ? Severity::error : Severity::warning,
          fmt::format("{} and {} both define {}, so engines {}", rival, ours, vendor.cdi_kind,
                      cancel ? "refuse the devices that both name" : "prefer " + winner),
          fmt::format("delete {}, and turn off the service that writes it", rival)};
}

}  // namespace

Problems check_cdi(const HostFacts& host) {
  if (!host.file.errors.empty()) return {};  // Without the settings there is nothing to compare with.
  Problems findings;
  for (const Vendor& vendor : vendors()) {
    for (const std::string_view directory : kCdiDirectories) {
      const std::string ours = fmt::format("{}/{}", directory, cdi_file_name(vendor));
      const bool is_overridden =
          directory != kCdiDirectory && exists(fmt::format("{}/{}", kCdiDirectory, cdi_file_name(vendor)));
      for (const std::string& other : rival_cdi_files(vendor, directory))
        findings.push_back(is_our_named_file(other) ? freshness(other, vendor, host.file)
                                                    : soundness(other, is_overridden));
      if (!exists(ours)) continue;
      findings.push_back(freshness(ours, vendor, host.file));
      for (const std::string& rival : rival_files(vendor)) {
        if (flaw_of_cdi_file(rival).empty()) findings.push_back(conflict(ours, rival, vendor));
      }
    }
  }
  if (findings.empty()) {
    findings.push_back(
        {Severity::note,
         "no files; only `--device VENDOR/CLASS=NAME` needs them, and `accel-ctk cdi generate` writes them"});
  }
  for (const std::string_view directory : kCdiDirectories) {
    for (const std::string& path : cdi_files_in(directory)) try {
        parse_cdi_names(read_file(path), path);
      } catch (const Error& error) {
        findings.push_back(or_remedy(error.as_warning(), "correct or delete that file"));
      }
  }
  return findings;
}

}  // namespace accel::ctk
