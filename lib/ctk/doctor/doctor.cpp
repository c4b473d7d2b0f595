#include "ctk/doctor/doctor.hpp"

#include <fmt/format.h>

#include <array>

#include "app/vendors.hpp"
#include "ctk/doctor/checks.hpp"
#include "ctk/terminal.hpp"
#include "ctk/wording.hpp"
#include "host/settings_file.hpp"
#include "oci/json.hpp"
#include "sys/privilege.hpp"

namespace accel::ctk {
namespace {

struct Check {
  const char* name;
  Problems (*run)(const HostFacts& host);
};
constexpr std::array kChecks{
    Check{"settings", check_settings},     Check{"drivers", check_drivers},
    Check{"nodes", check_nodes},           Check{"permissions", check_permissions},
    Check{"libraries", check_libraries},   Check{"daemons", check_daemons},
    Check{"huge-pages", check_huge_pages}, Check{"memlock", check_memlock},
    Check{"runtime", check_runtime},       Check{"daemon-reload", check_daemon_reload},
    Check{"engines", check_engines},       Check{"docker-gpus", check_gpus_flag},
    Check{"podman", check_podman},         Check{"cdi", check_cdi},
    Check{"selinux", check_selinux},       Check{"run", check_by_running}};

struct Result {
  std::string check;
  Problem finding;
};

std::vector<Result> run_checks(const HostFacts& host) {
  std::vector<Result> results;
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

std::size_t count(const std::vector<Result>& results, Severity status) {
  return static_cast<std::size_t>(std::count_if(results.begin(), results.end(), [&](const Result& result) {
    return result.finding.severity == status;
  }));
}

struct Look {
  const char* word;
  Style style;
};

Look look_of(Severity status) {
  if (status == Severity::note) return {"ok", Style::good};
  return status == Severity::warning ? Look{"warning", Style::warning} : Look{"fault", Style::bad};
}

std::string as_json_text(const std::vector<Result>& results) {
  Json findings = Json::array();
  for (const auto& [check, finding] : results) {
    findings.push_back({{"check", check},
                        {"status", look_of(finding.severity).word},
                        {"message", finding.what},
                        {"remedy", finding.remedy.empty() ? Json() : Json(finding.remedy)}});
  }
  return to_text({{"findings", findings},
                  {"faults", count(results, Severity::error)},
                  {"warnings", count(results, Severity::warning)}},
                 2);
}

std::string as_text(const std::vector<Result>& results) {
  constexpr std::size_t kStatusWidth = 9;
  constexpr std::size_t kIndent = 24;
  std::string text;
  for (const auto& [check, finding] : results) {
    const Look look = look_of(finding.severity);
    const std::string lead = styled(fmt::format("{:{}}", look.word, kStatusWidth), look.style) +
                             fmt::format("{:{}}", check, kIndent - kStatusWidth);
    text += paragraph(lead, kIndent, finding.what);
    if (!finding.remedy.empty()) {
      text += paragraph(styled(fmt::format("{:>{}}", "remedy: ", kIndent), Style::heading), kIndent,
                        finding.remedy);
    }
  }
  return text + fmt::format("\n{}, {}.\n", counted(count(results, Severity::error), "fault"),
                            counted(count(results, Severity::warning), "warning"));
}

}  // namespace

bool doctor(const DoctorOptions& options, bool as_json) {
  if (options.runs && is_rootless()) throw Error("--run starts containers, which needs root");
  HostFacts host{.file = load_settings(vendors()), .memlock_ceiling = memlock_ceiling(), .options = options};
  host.surveys = survey_host(host.file.settings, /*wants_all_names=*/false);
  const std::vector<Result> results = run_checks(host);
  print(as_json ? as_json_text(results) : as_text(results));
  return count(results, Severity::error) == 0;
}

}  // namespace accel::ctk
