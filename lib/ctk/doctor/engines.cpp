// Doctor judges an engine by what `accel-ctk configure` would change, so that only one piece of code reads
// its files.
#include <fmt/format.h>

#include <array>
#include <cstdlib>

#include "admin/cdi.hpp"
#include "admin/shim_support.hpp"
#include "configure/engines/apptainer_site.hpp"
#include "configure/engines/distributions.hpp"
#include "configure/engines/docker_daemon.hpp"
#include "configure/engines/engine.hpp"
#include "configure/engines/podman_hook.hpp"
#include "ctk/doctor/checks.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel::ctk {
namespace {

using configure::Proposal;

struct Engine {
  const char* name = nullptr;
  const char* programs = nullptr;  // Any of them shows that it is installed.
  const char* our_program = configure::kRuntimeProgram;
};
constexpr std::array kEngines{Engine{"docker", "dockerd"},
                              Engine{"containerd", "containerd k3s rke2 k0s"},
                              Engine{"crio", "crio"},
                              Engine{"podman", "podman"},
                              Engine{"apptainer", "apptainer", "accel-container-hook"},
                              Engine{"enroot", "enroot", "accel-container-hook"}};

bool is_installed(const std::string& names) { return has(split(names, " "), configure::is_on_host); }

// A distribution may keep its engine off PATH.
bool is_kubernetes_engine(const std::string& name) {
  const configure::Distribution& distribution = configure::find_distribution({});
  return distribution.engine == name && !distribution.signs.empty();
}

bool changes_a_file(const Proposal& proposal) {
  return has(proposal.changes,
             [](const configure::Change& change) { return !configure::difference(change).empty(); });
}

// A program of ours that the engine is told to run, and that is not there. Empty if there is none.
std::string vanished_program(const Proposal& proposal) {
  if (const auto target = link_target(proposal.hook_link); target && !exists(proposal.hook_link)) {
    return *target;
  }
  for (const configure::Change& change : proposal.changes) {
    for (const std::string& word : split(configure::read_config(change.path), "\"'")) {
      if (word.starts_with('/') && configure::is_our_runtime(word) && !exists(word)) return word;
    }
  }
  return {};
}

bool is_podman_hook_on() {
  return changes_a_file(configure::propose({.engine = "podman", .remove = true, .hook = true}));
}

// With --replace only if a vendor's runtime holds one of our names.
Proposal registration_for(configure::Options options) try {
  return configure::propose(options);
} catch (const Error&) {
  options.replace = true;
  return configure::propose(options);
}

bool is_registered_with(configure::Options options) {
  options.remove = true;
  Proposal removal = configure::propose(options);
  std::erase_if(removal.changes, [](const configure::Change& change) {
    return change.is_our_own || change.path.ends_with("-hook.conf");
  });
  return changes_a_file(removal) || link_target(removal.hook_link);
}

// `accel-ctk exec` serves such a site, and needs no registration.
Problem setuid_apptainer() {
  if (!changes_a_file(configure::propose({.engine = "apptainer", .remove = true})))
    return {Severity::note, "apptainer: is setuid, so start it with `accel-ctk exec`"};
  return {Severity::error, "apptainer: is setuid, so it refuses every user's --nv while we are registered",
          "run `accel-ctk configure apptainer --remove`, and have users run `accel-ctk exec`"};
}

// `label` is the engine's name in a message.
Problems registration_with(const configure::Options& options, const std::string& label,
                           const char* our_program) {
  const std::string& name = options.engine;
  if (name == "apptainer" && !configure::setuid_starter(configure::usual_apptainer_file()).empty())
    return {setuid_apptainer()};
  const bool is_registered = is_registered_with(options);
  // Docker has a containerd of its own, which needs no registration.
  if (name == "containerd" && !is_registered && is_installed("dockerd") && !is_installed("kubelet") &&
      !is_kubernetes_engine(name)) {
    return {};
  }
  if (name == "podman" && !is_registered &&
      (is_podman_hook_on() || !configure::misplaced_hook_files().empty())) {
    return {{Severity::note, "podman: runs the precreate hook"}};
  }

  const Proposal wanted = registration_for(options);
  const std::string command =
      fmt::format("run `accel-ctk configure {}{}{}`{}", name, wanted.replaced.empty() ? "" : " --replace",
                  wanted.restart.empty() ? "" : " --restart", options.is_rootless ? " without sudo" : "");
  if (!wanted.replaced.empty())
    return {{Severity::warning,
             fmt::format("{}: {} holds a vendor's runtime name", label, wanted.replaced[0]), command}};
  if (!is_registered) return {{Severity::warning, label + ": the toolkit is not registered", command}};
  if (const std::string gone = vanished_program(wanted); !gone.empty())
    return {
        {Severity::error, fmt::format("{}: registered with {}, which does not exist", label, gone), command}};
  if (changes_a_file(wanted) ||
      (!wanted.hook_link.empty() && link_target(wanted.hook_link) != sibling_program(our_program)))
    return {{Severity::warning, label + ": registered, but not as this installation would do it", command}};
  const auto docker = name == "docker" ? configure::find_docker_daemon(options) : std::nullopt;
  if (docker && configure::has_loaded_runtimes(*docker) == false)
    return {{Severity::warning, label + ": registered, but the daemon has not read its file since", command}};
  return {{Severity::note, label + ": registered"}};
}

Problems registrations_with(const Engine& engine) {
  configure::Options options{.engine = engine.name};
  if (options.engine == "docker") options.misleading_names = misleading_runtime_names();
  Problems findings;
  const auto add = [&](const std::string& label) {
    try {
      append(findings, registration_with(options, label, engine.our_program));
    } catch (const Error& error) {
      findings.push_back(or_remedy(error.as_warning().with_prefix(label + ": "),
                                   "correct that file, or run this as root if you may not read it"));
    }
  };
  if (options.engine == "docker" && configure::has_rootless_docker()) {
    options.is_rootless = true;
    options.config_file =
        configure::find_docker_daemon(options).value_or(configure::DockerDaemon{}).config_file;
    add("rootless docker");
    options.is_rootless = false;
    options.config_file.clear();
  }
  if (is_installed(engine.programs) || is_kubernetes_engine(engine.name)) add(engine.name);
  return findings;
}

}  // namespace

Problems check_podman(const HostFacts& /*host*/) {
  Problems findings;
  for (const std::string& path : configure::misplaced_hook_files()) {
    findings.push_back(
        {Severity::warning,
         path +
             " lists our precreate hook where it breaks root's `podman build` and stops CRI-O from starting",
         "delete it, and run `accel-ctk configure podman --hook`"});
  }
  const bool has_cdi_files =
      !list_directory(std::string(kCdiDirectory)).empty() || !list_directory("/etc/cdi").empty();
  if (is_installed("podman") && is_installed("crun") && exists("/run/systemd/system") &&
      (has_cdi_files || is_podman_hook_on())) {
    findings.push_back(
        {Severity::warning,
         "over crun, `podman update` fails on a container that got its devices from CDI or the precreate "
         "hook, or takes them away",
         "start containers that you will update with `--runtime accel`, after `accel-ctk configure podman`"});
  }
  return findings;
}

Problems check_engines(const HostFacts& /*host*/) {
  Problems findings;
  for (const Engine& engine : kEngines) append(findings, registrations_with(engine));
  if (!findings.empty()) return findings;
  return {{Severity::warning, "no Docker, containerd, CRI-O, Podman or Apptainer is on PATH",
           "install one, and run `accel-ctk configure` for it"}};
}

}  // namespace accel::ctk
