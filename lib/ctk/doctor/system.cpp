#include <fmt/format.h>
#include <sys/resource.h>

#include "admin/settings.hpp"
#include "ctk/doctor/checks.hpp"
#include "ctk/vendor_list.hpp"
#include "plan/make_plan.hpp"
#include "sys/file.hpp"

namespace accel::ctk {

Problems check_settings(const HostFacts& host) {
  const std::string path(kSettingsPath);
  Problems findings;
  for (const Problem& error : host.file.errors) {
    findings.push_back(
        {Severity::error, error.text(), "correct the file; until then no container gets a device"});
  }
  for (const auto& [key, problem] : unworkable_settings(host.file, /*is_for_this_host=*/true)) {
    if (key != "runtimes")
      findings.push_back(or_remedy(problem, "correct " + host.file.origins.at(key).place));
  }
  for (const Problem& unknown : host.file.unknown_keys) {
    findings.push_back(
        {Severity::warning, unknown.text(), "correct or delete that line, which has no effect"});
  }
  for (const Survey& survey : host.in_use()) {
    if (const std::string& reason = host.file.settings.vendors.at(survey.vendor->name).refusal;
        !reason.empty()) {
      findings.push_back(
          {Severity::error,
           fmt::format("requests for {} devices are refused: {}", survey.vendor->title, reason),
           "remove the cause, or else " +
               host.file.origins.at(fmt::format("{}.refusal", survey.vendor->name)).place});
    }
    for (const auto& [key, names] : survey.unmatched_names) {
      if (names.empty()) continue;
      findings.push_back(Problem::warning("{}.{} names {}, which is not a device of this host",
                                          survey.vendor->name, key, excerpt(join(names, ", ")))
                             .with_remedy("correct it from `accel-ctk list`, unless the device is gone"));
    }
  }
  if (!findings.empty()) return findings;
  const auto is_from_drop_in = [](const auto& origin) {
    return origin.second.place.starts_with(kDropInDirectory);
  };
  if (has(host.file.origins, is_from_drop_in))
    return {{Severity::note, fmt::format("valid, with the drop-ins in {}", kDropInDirectory)}};
  return {{Severity::note, exists(path) ? path + " is valid" : "the defaults, as there is no " + path}};
}

Problems check_huge_pages(const HostFacts& host) {
  Problems findings;
  for (const Survey& survey : host.in_use()) {
    if (const auto check = tools_of(*survey.vendor).check_huge_pages) append(findings, check());
  }
  return findings;
}

Problems check_memlock(const HostFacts& host) {
  if (host.in_use().empty()) return {};
  if (!host.file.settings.raise_memlock) return {{Severity::note, "left to the engine, as the settings say"}};
  if (host.memlock_ceiling == RLIM_INFINITY)
    return {{Severity::note, "containers that get a device can lock any amount of memory"}};
  const std::string message =
      fmt::format("containers started from here can lock at most {}", format_bytes(host.memlock_ceiling));
  if (host.memlock_ceiling >= kAmpleMemlock) return {{Severity::note, message}};
  return {{Severity::warning, message + ", too little for RDMA",
           "set `memlock unlimited` in /etc/security/limits.conf, or LimitMEMLOCK=infinity in the engine's "
           "systemd unit"}};
}

Problems check_selinux(const HostFacts& /*host*/) {
  if (read_attribute("/sys/fs/selinux/enforce") != "1") return {{Severity::note, "not enforcing"}};
  // The current value, then the pending one.
  if (read_attribute("/sys/fs/selinux/booleans/container_use_devices").starts_with('1')) {
    return {{Severity::note, "enforcing, with container_use_devices on"}};
  }
  return {
      {Severity::warning,
       "enforcing without container_use_devices, so a confined container may not open the host's nodes",
       "run `setsebool -P container_use_devices on`, or give the container `--security-opt label=disable`"}};
}

}  // namespace accel::ctk
