#include <fmt/format.h>

#include "app/low_level_runtime.hpp"
#include "base/problem.hpp"
#include "ctk/doctor/checks.hpp"
#include "ctk/output/wording.hpp"
#include "inject/device_cgroup.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel::ctk {
namespace {

// The words of the first line, as in "runc version 1.1.5+ds1" or "systemd 252 (252.22-1)". At least three.
Strings version_words(const std::string& program) {
  const std::string output =
      output_of({"/usr/bin/env", program, "--version"}, own_environment(), std::chrono::seconds(20))
          .value_or("");
  Strings words = split(output.substr(0, output.find('\n')), " ");
  words.resize(std::max<std::size_t>(words.size(), 3));
  return words;
}

// udev makes these links only for nodes that sysfs knows, and NVIDIA's are not among them.
Strings nodes_without_char_link(const HostFacts& host) {
  Strings paths;
  for (const Survey& survey : host.in_use()) {
    for (const Node& node : survey.nodes()) {
      if (!exists(fmt::format("/dev/char/{}:{}", node.number.major, node.number.minor))) {
        paths.push_back(node.path);
      }
    }
  }
  return paths;
}

}  // namespace

Problems check_runtime(const HostFacts& host) {
  Problems findings;
  for (const char* name : {"accel-container-runtime", "accel-container-hook"}) {
    if (const std::string path = sibling_program(name); !exists(path)) {
      findings.push_back(
          {Severity::error, path + " is missing", "reinstall the toolkit, whose programs sit side by side"});
    }
  }
  try {
    const std::string path = find_low_level_runtime(host.file.settings.runtimes);
    if (is_gvisor(path)) {
      findings.push_back({Severity::error,
                          path + " is gVisor, whose containers cannot use the host's device nodes",
                          "name runc or crun in the setting runtimes"});
      return findings;
    }
    const Strings words = version_words(path);
    findings.push_back(words[0].empty()
                           ? Problem{Severity::error, "`" + path + " --version` fails",
                                     "reinstall it, or name another in the setting runtimes"}
                           : Problem{Severity::note, fmt::format("{}, version {}", path, words[2])});
  } catch (const Error& refusal) {
    findings.push_back(or_remedy(refusal.problem(), "install runc"));
  }
  return findings;
}

// On a reload, systemd rewrites a container's device rules from those that runc told it of. runc 1.1.3
// to 1.1.6 leave out a device that has no link in /dev/char, and systemd before 240 cannot take one from any
// runc.
Problems check_daemon_reload(const HostFacts& host) {
  if (!exists("/run/systemd/system") || host.in_use().empty()) return {};
  if (find_systemctl().empty()) {
    return {{Severity::warning,
             "the hook finds no /usr/bin/systemctl, so `systemctl daemon-reload` takes the devices of "
             "`docker run --gpus` away",
             "add `--runtime=accel` to such containers"}};
  }
  Strings runtime;
  try {
    runtime = version_words(find_low_level_runtime(host.file.settings.runtimes));
  } catch (const Error&) {
    return {};  // check_runtime says so.
  }
  if (runtime[0] != "runc") return {};
  const std::string version = runtime[2].substr(0, runtime[2].find_first_not_of("0123456789."));
  const bool runc_forgets = compare_versions(version, "1.1.3") >= 0 && compare_versions(version, "1.1.7") < 0;
  const auto systemd = parse_number(version_words("systemctl")[1]);
  const bool systemd_forgets = systemd && *systemd < 240;
  const Strings unlinked = nodes_without_char_link(host);
  if (unlinked.empty() || (!runc_forgets && !systemd_forgets)) {
    return {{Severity::note, "containers keep their devices when systemd reloads"}};
  }

  const std::string links = "link each node as /dev/char/MAJOR:MINOR at every boot";
  return {{Severity::warning,
           fmt::format("with {} and the systemd cgroup driver, `systemctl daemon-reload` takes {} from "
                       "running containers",
                       systemd_forgets ? fmt::format("systemd {}", *systemd) : "runc " + version,
                       join(fold_numbered(unlinked), " ")),
           systemd_forgets ? links : "upgrade runc to 1.1.7 or later, or " + links}};
}

}  // namespace accel::ctk
