#include <unistd.h>

#include <thread>

#include "base/problem.hpp"
#include "configure/configure.hpp"
#include "sys/process.hpp"

namespace accel::configure {
namespace {

std::optional<std::string> run_from_path(Strings words, std::chrono::seconds limit) {
  words.insert(words.begin(), "/usr/bin/env");
  return output_of(words, own_environment(), limit);
}

// Rootless Docker is a unit of the user's own systemd.
Strings systemctl_words(const std::string& verb, const std::string& unit) {
  if (unit == "docker" && ::geteuid() != 0) return {"systemctl", "--user", verb, unit};
  return {"systemctl", verb, unit};
}

std::string as_typed(Strings words) {
  if (contains(words.back(), '*')) words.back() = "'" + words.back() + "'";
  return join(words, " ");
}

// A reload only sends dockerd a signal. dockerd reads its file a moment later, and only logs a fault in it.
void wait_for_docker() {
  const Strings ask{"docker", "--host", "unix:///run/docker.sock", "info", "--format", "{{json .Runtimes}}"};
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  do {
    const auto runtimes = run_from_path(ask, std::chrono::seconds(60));
    if (!runtimes || !runtimes->starts_with('{') || runtimes->find(kRuntimeProgram) != std::string::npos)
      return;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  } while (std::chrono::steady_clock::now() < deadline);
  throw Error("the files are written, but Docker did not take our runtime when it reloaded")
      .with_remedy("`journalctl -u docker` says why");
}

}  // namespace

std::string restart_command(const Proposal& proposal) {
  if (proposal.restart.empty()) return {};
  return (proposal.reloads_units ? "systemctl daemon-reload && " : "") +
         as_typed(systemctl_words(proposal.restart[0], proposal.restart[1]));
}

std::string restart_engine(const Proposal& proposal, bool is_registration) {
  constexpr std::chrono::minutes kLimit{5};
  const std::string& unit = proposal.restart[1];
  Strings words = systemctl_words(proposal.restart[0], unit);
  if (proposal.reloads_units && !run_from_path({"systemctl", "daemon-reload"}, kLimit))
    throw Error("the files are written, but `systemctl daemon-reload` failed")
        .with_remedy("run it to see why");
  bool succeeded = run_from_path(words, kLimit).has_value();
  // systemctl refuses to reload a daemon that is not running.
  if (!succeeded && proposal.restart[0] == "reload" &&
      !run_from_path(systemctl_words("is-active", unit), kLimit)) {
    words = systemctl_words("start", unit);
    succeeded = run_from_path(words, kLimit).has_value();
  }
  if (!succeeded)
    throw Error("the files are written, but `{}` failed", as_typed(words)).with_remedy("run it to see why");
  if (is_registration && words == Strings{"systemctl", "reload", "docker"}) wait_for_docker();
  return proposal.reloads_units ? restart_command(proposal) : as_typed(words);
}

}  // namespace accel::configure
