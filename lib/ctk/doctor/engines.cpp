// Doctor judges an engine by what `accel-ctk configure` would change, so that only one piece of code reads
// its files.
#include <fmt/format.h>

#include <array>
#include <cstdlib>

#include "admin/cdi.hpp"
#include "app/vendors.hpp"
#include "configure/engines/distributions.hpp"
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

bool is_installed(const std::string& names) {
  return has(split(names, " "),
             [](const std::string& name) { return !find_program(name, own_path()).empty(); });
}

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
Proposal registration_for(const std::string& engine) try {
  return configure::propose({.engine = engine});
} catch (const Error&) {
  return configure::propose({.engine = engine, .replace = true});
}

Problems registration_with(const Engine& engine) {
  const std::string name = engine.name;
  const std::string program = sibling_program(engine.our_program);
  const auto command = [&](const Proposal& proposal) {
    return fmt::format("run `accel-ctk configure {}{}{}`", name,
                       proposal.replaced.empty() ? "" : " --replace",
                       proposal.restart.empty() ? "" : " --restart");
  };
  Proposal removal = configure::propose({.engine = name, .remove = true});
  std::erase_if(removal.changes, [](const configure::Change& change) {
    return change.is_our_own || change.path.ends_with("-hook.conf");
  });
  const bool is_registered = changes_a_file(removal) || link_target(removal.hook_link);
  // Docker has a containerd of its own, which needs no registration.
  if (name == "containerd" && !is_registered && is_installed("dockerd") && !is_installed("kubelet") &&
      !is_kubernetes_engine(name)) {
    return {};
  }
  if (name == "podman" && !is_registered &&
      (is_podman_hook_on() || !configure::misplaced_hook_files().empty())) {
    return {{Severity::note, "podman: runs the precreate hook"}};
  }

  const Proposal wanted = registration_for(name);
  if (!wanted.replaced.empty()) {
    return {{Severity::warning, fmt::format("{}: {} holds a vendor's runtime name", name, wanted.replaced[0]),
             command(wanted)}};
  }
  if (!is_registered) return {{Severity::warning, name + ": the toolkit is not registered", command(wanted)}};
  if (!changes_a_file(wanted) && (wanted.hook_link.empty() || link_target(wanted.hook_link) == program)) {
    return {{Severity::note, name + ": registered"}};
  }
  if (const std::string gone = vanished_program(wanted); !gone.empty()) {
    return {{Severity::error, fmt::format("{}: registered with {}, which does not exist", name, gone),
             command(wanted)}};
  }
  return {
      {Severity::warning, name + ": registered, but not as this installation would do it", command(wanted)}};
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

// Docker serves --gpus with whatever had this name when dockerd started.
Problems check_gpus_flag(const HostFacts& host) {
  if (host.in_use().empty() || !is_installed("dockerd")) return {};
  const std::string restart = "run `systemctl restart docker`, which stops running containers";
  const std::string name(
      std::find_if(vendors().begin(), vendors().end(), std::mem_fn(&Vendor::is_named_by_gpus_flag))
          ->hook_names.at(0));
  const std::string hook = find_program(name, own_path());
  struct stat link {};
  if (hook.empty() || ::lstat(hook.c_str(), &link) != 0) {
    return {{Severity::warning, "`docker run --gpus` fails, because " + name + " is not on PATH",
             "install accel-container-toolkit-compat, and " + restart}};
  }
  if (file_name(real_path(hook).value_or("")) != "accel-container-hook")
    return {{Severity::note, "served by another toolkit's " + hook}};
  const auto started = status("/run/docker.pid");
  if (started && std::tie(started->st_mtim.tv_sec, started->st_mtim.tv_nsec) <
                     std::tie(link.st_ctim.tv_sec, link.st_ctim.tv_nsec)) {
    return {{Severity::warning,
             fmt::format("Docker started before {} was installed, so `docker run --gpus` fails unless that "
                         "name was there already",
                         hook),
             restart}};
  }
  return {{Severity::note, "served by our hook, as " + hook}};
}

Problems check_engines(const HostFacts& /*host*/) {
  Problems findings;
  for (const Engine& engine : kEngines) {
    try {
      if (is_installed(engine.programs) || is_kubernetes_engine(engine.name))
        append(findings, registration_with(engine));
    } catch (const Error& error) {
      findings.push_back(or_remedy(error.as_warning().with_prefix(std::string(engine.name) + ": "),
                                   "correct that file, or run this as root if you may not read it"));
    }
  }
  if (!findings.empty()) return findings;
  return {{Severity::warning, "no Docker, containerd, CRI-O, Podman or Apptainer is on PATH",
           "install one, and run `accel-ctk configure` for it"}};
}

}  // namespace accel::ctk
