#include <fmt/format.h>
#include <sys/resource.h>

#include "ctk/doctor/checks.hpp"
#include "sys/file.hpp"

namespace accel::ctk {

using enum Finding::Status;

Findings check_settings(const HostFacts& host) {
  const std::string path(kSettingsPath);
  Findings findings;
  for (const std::string& error : host.file.errors) {
    findings.push_back({fault, error, "correct the file; until then no container gets a device"});
  }
  for (const std::string& unknown : host.file.unknown_keys) {
    findings.push_back({warning, unknown, "correct or delete that line, which has no effect"});
  }
  if (!findings.empty()) return findings;
  return {{ok, exists(path) ? path + " is valid" : "the defaults, as there is no " + path}};
}

// Only Gaudi's software is known to use them.
Findings check_huge_pages(const HostFacts& host) {
  if (!has(host.in_use(), [](const Survey& survey) { return survey.vendor->name == "gaudi"; })) return {};
  const auto pages = [](const std::string& name) {
    return parse_number(read_attribute("/sys/kernel/mm/hugepages/hugepages-2048kB/" + name)).value_or(0);
  };
  const std::uint64_t reserved = pages("nr_hugepages");
  const std::uint64_t unused = pages("free_hugepages");
  if (reserved == 0) {
    return {
        {warning, "Gaudi software uses 2 MB huge pages, and none are reserved",
         "run `sysctl vm.nr_hugepages=14500` (28 GiB, for a whole server), and keep it in /etc/sysctl.d"}};
  }
  if (unused == 0) {
    return {{warning, fmt::format("all {} huge pages are in use, so a further Gaudi job gets none", reserved),
             "raise vm.nr_hugepages with sysctl"}};
  }
  return {
      {ok, fmt::format("{} of {} are free; a Kubernetes pod must ask for hugepages-2Mi", unused, reserved)}};
}

Findings check_memlock(const HostFacts& host) {
  // Far above any distribution's default of some megabytes, so somebody has chosen it.
  constexpr std::uint64_t kAmple = std::uint64_t{1} << 30U;
  if (host.in_use().empty()) return {};
  if (!host.file.settings.raise_memlock) return {{ok, "left to the engine, as the settings say"}};
  if (host.memlock_ceiling == RLIM_INFINITY)
    return {{ok, "containers that get a device can lock any amount of memory"}};
  const std::string message =
      fmt::format("containers started from here can lock at most {}", format_bytes(host.memlock_ceiling));
  if (host.memlock_ceiling >= kAmple) return {{ok, message}};
  return {{warning, message + ", too little for RDMA",
           "set `memlock unlimited` in /etc/security/limits.conf, or LimitMEMLOCK=infinity in the engine's "
           "systemd unit"}};
}

Findings check_selinux(const HostFacts& /*host*/) {
  if (read_attribute("/sys/fs/selinux/enforce") != "1") return {{ok, "not enforcing"}};
  // The current value, then the pending one.
  if (read_attribute("/sys/fs/selinux/booleans/container_use_devices").starts_with('1')) {
    return {{ok, "enforcing, with container_use_devices on"}};
  }
  return {
      {warning,
       "enforcing without container_use_devices, so a confined container may not open the host's nodes",
       "run `setsebool -P container_use_devices on`, or give the container `--security-opt label=disable`"}};
}

}  // namespace accel::ctk
