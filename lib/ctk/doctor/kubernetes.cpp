#include "configure/engines/distributions.hpp"
#include "ctk/doctor/checks.hpp"
#include "sys/file.hpp"

namespace accel::ctk {
namespace {

// The policy is part of our runtime, so it covers no pod that another runtime starts.
Problems uncovered_classes(const std::string& engine) {
  configure::Proposal current;
  try {
    current = configure::propose({.engine = engine});
  } catch (const Error&) {
    return {Problem::warning("the policy covers no pod of a runtime class that another runtime serves")
                .with_remedy("mend what the check `engines` reports")};
  }
  Problems findings;
  Strings others;
  for (const auto& [name, program] : current.other_runtimes) {
    if (configure::is_vendors_runtime(program)) {
      findings.push_back(
          Problem::warning(
              "the policy does not cover the runtime {}: {} gives a pod any device that its variables name",
              excerpt(name), excerpt(program))
              .with_remedy("run `accel-ctk configure {} --replace --restart`", engine));
    } else {
      others.push_back(excerpt(name));
    }
  }
  if (!current.is_default) others.emplace_back("pods that name no runtime class");
  if (!others.empty())
    findings.push_back({Severity::note, "not served by us, so outside the policy: " + join(others, ", ")});
  return findings;
}

}  // namespace

Problems check_kubernetes(const HostFacts& host) {
  const configure::Distribution& distribution = configure::find_distribution({});
  const Settings& settings = host.file.settings;
  const bool has_plugin_folder = exists(settings.kubelet_directory + "/device-plugins");
  const std::string unusual = configure::unusual_kubelet_directory(distribution);
  if (!has_plugin_folder && unusual.empty()) return {};
  if (!distribution.how_to_install_instead.empty()) return {};  // check_engines says so.

  Problems findings{{Severity::note, fmt::format("a {} node, with the policy \"{}\"", distribution.name,
                                                 settings.kubernetes_policy)}};
  if (!has_plugin_folder) {
    findings = {{Severity::error,
                 fmt::format("kubelet's record is in {}, so pods get no device from a plugin", unusual),
                 "run `accel-ctk config set kubernetes.kubelet_directory " + unusual + "`"}};
  }
  if (exists(std::string(distribution.config_file)) || distribution.engine == "crio")
    append(findings, uncovered_classes(std::string(distribution.engine)));
  return findings;
}

}  // namespace accel::ctk
