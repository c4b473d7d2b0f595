#include "ctk/output/findings.hpp"

#include "admin/terminal.hpp"
#include "ctk/output/wording.hpp"

namespace accel::ctk {
namespace {

std::size_t count(const std::vector<Finding>& results, Severity status) {
  return static_cast<std::size_t>(std::count_if(results.begin(), results.end(), [&](const Finding& result) {
    return result.problem.severity == status;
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

}  // namespace

bool has_fault(const std::vector<Finding>& results) { return count(results, Severity::error) > 0; }

Json findings_json(const std::vector<Finding>& results) {
  Json findings = Json::array();
  for (const auto& [check, finding] : results) {
    findings.push_back({{"check", check},
                        {"status", look_of(finding.severity).word},
                        {"message", finding.what},
                        {"remedy", finding.remedy.empty() ? Json() : Json(finding.remedy)}});
  }
  return {{"findings", findings},
          {"faults", count(results, Severity::error)},
          {"warnings", count(results, Severity::warning)}};
}

std::string findings_text(const std::vector<Finding>& results) {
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

}  // namespace accel::ctk
