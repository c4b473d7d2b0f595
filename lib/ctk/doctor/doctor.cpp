#include "ctk/doctor/doctor.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdlib>

#include "admin/terminal.hpp"
#include "app/vendors.hpp"
#include "configure/engines/distributions.hpp"
#include "ctk/doctor/checks.hpp"
#include "ctk/output/findings.hpp"
#include "host/settings/file.hpp"
#include "oci/json.hpp"
#include "sys/privilege.hpp"

namespace accel::ctk {
namespace {

struct Check {
  const char* name;
  Problems (*run)(const HostFacts& host);
};
constexpr std::array kChecks{Check{"settings", check_settings},
                             Check{"drivers", check_drivers},
                             Check{"nodes", check_nodes},
                             Check{"permissions", check_permissions},
                             Check{"libraries", check_libraries},
                             Check{"daemons", check_daemons},
                             Check{"device-memory", check_device_memory},
                             Check{"huge-pages", check_huge_pages},
                             Check{"memlock", check_memlock},
                             Check{"runtime", check_runtime},
                             Check{"daemon-reload", check_daemon_reload},
                             Check{"engines", check_engines},
                             Check{"docker-gpus", check_gpus_flag},
                             Check{"kubernetes", check_kubernetes},
                             Check{"podman", check_podman},
                             Check{"cdi", check_cdi},
                             Check{"selinux", check_selinux},
                             Check{"run", check_by_running}};

std::vector<Finding> run_checks(const HostFacts& host) {
  std::vector<Finding> results;
  for (const Check& check : kChecks) {
    try {
      for (const Problem& finding : check.run(host)) results.push_back({check.name, finding});
    } catch (const Error& error) {  // One unreadable file must not hide the other findings.
      results.push_back(
          {check.name,
           {Severity::warning, std::string("not checked: ") + error.what(), "run this again as root"}});
    }
  }
  return results;
}

// The checks must find the runc that our runtime finds when the engine starts it.
void take_engines_path() {
  const std::string_view directory = configure::find_distribution({.engine = "containerd"}).runc_directory;
  const char* path = std::getenv("PATH");
  if (!directory.empty())
    ::setenv("PATH", fmt::format("{}:{}", directory, path == nullptr ? "/usr/bin" : path).c_str(), 1);
}

}  // namespace

bool doctor(const DoctorOptions& options, bool as_json) {
  if (options.runs && is_rootless()) throw Error("--run starts containers, which needs root");
  take_engines_path();
  HostFacts host{.file = load_settings(vendors()), .memlock_ceiling = memlock_ceiling(), .options = options};
  host.surveys = survey_host(host.file.settings, /*wants_all_names=*/false);
  const std::vector<Finding> results = run_checks(host);
  print(as_json ? to_text(findings_json(results), 2) : findings_text(results));
  return !has_fault(results);
}

}  // namespace accel::ctk
