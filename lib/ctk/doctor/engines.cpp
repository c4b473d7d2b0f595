// An engine's state is told by what `accel-ctk configure` would change, so its files have one reader.
#include <fmt/format.h>

#include <array>
#include <cstdlib>

#include "configure/engine.hpp"
#include "ctk/doctor/checks.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel::ctk {
namespace {

using enum Finding::Status;
using configure::Proposal;

struct Engine {
  const char* name = nullptr;
  const char* programs = nullptr;  // Any of them shows that it is installed.
  Proposal (*propose)(const configure::Options&, const std::string&) = nullptr;
  const char* our_program = configure::kRuntimeProgram;
};
constexpr std::array kEngines{
    Engine{"docker", "dockerd", configure::for_docker},
    Engine{"containerd", "containerd k3s rke2", configure::for_containerd},
    Engine{"crio", "crio", configure::for_crio}, Engine{"podman", "podman", configure::for_podman},
    Engine{"apptainer", "apptainer", configure::for_apptainer, "accel-container-hook"}};

// A user's PATH may lack the folders that hold daemons.
bool is_installed(const std::string& names) {
  const char* path = std::getenv("PATH");
  return has(split(fmt::format("{}:/usr/local/sbin:/usr/sbin", path == nullptr ? "" : path), ":"),
             [&](const std::string& directory) {
               return has(split(names, " "),
                          [&](const std::string& name) { return exists(directory + "/" + name); });
             });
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

Findings registration_with(const Engine& engine) {
  const std::string name = engine.name;
  const std::string program = sibling_program(engine.our_program);
  const auto command = [&](const Proposal& proposal) {
    return fmt::format("run `accel-ctk configure {}{}{}`", name,
                       proposal.replaced.empty() ? "" : " --replace",
                       proposal.restart.empty() ? "" : " --restart");
  };
  const bool is_registered = changes_a_file(engine.propose({.remove = true}, program));
  // Docker brings a containerd of its own, which needs no registration.
  if (name == "containerd" && !is_registered && is_installed("dockerd") &&
      !is_installed("kubelet k3s rke2")) {
    return {};
  }
  if (name == "podman" && !is_registered && exists("/etc/containers/oci/hooks.d/accel-container-hook.json")) {
    return {{ok, "podman: runs the hook from hooks.d"}};
  }

  const Proposal wanted = engine.propose({.replace = true}, program);
  if (!wanted.replaced.empty()) {
    return {{warning, fmt::format("{}: {} holds a vendor's runtime name", name, wanted.replaced[0]),
             command(wanted)}};
  }
  if (!is_registered) return {{warning, name + ": the toolkit is not registered", command(wanted)}};
  if (!changes_a_file(wanted) && (wanted.hook_link.empty() || link_target(wanted.hook_link) == program)) {
    return {{ok, name + ": registered"}};
  }
  if (const std::string gone = vanished_program(wanted); !gone.empty()) {
    return {
        {fault, fmt::format("{}: registered with {}, which does not exist", name, gone), command(wanted)}};
  }
  return {{warning, name + ": registered, but not as this installation would do it", command(wanted)}};
}

}  // namespace

Findings check_engines(const HostFacts& /*host*/) {
  Findings findings;
  for (const Engine& engine : kEngines) {
    try {
      if (is_installed(engine.programs)) append(findings, registration_with(engine));
    } catch (const std::runtime_error& error) {
      findings.push_back(Finding::from(warning, fmt::format("{}: {}", engine.name, error.what()),
                                       "correct that file, or run this as root if you may not read it"));
    }
  }
  if (!findings.empty()) return findings;
  return {{warning, "no Docker, containerd, CRI-O, Podman or Apptainer is on PATH",
           "install one, and run `accel-ctk configure` for it"}};
}

}  // namespace accel::ctk
