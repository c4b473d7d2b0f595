#include <unistd.h>

#include "base/problem.hpp"
#include "configure/configure.hpp"

namespace accel::configure {
namespace {

// Rootless Docker is a unit of the user's own systemd.
Strings systemctl_words(const std::string& verb, const std::string& unit) {
  if (unit == "docker" && ::geteuid() != 0) return {"systemctl", "--user", verb, unit};
  return {"systemctl", verb, unit};
}

std::string as_typed(Strings words) {
  if (contains(words.back(), '*')) words.back() = "'" + words.back() + "'";
  return join(words, " ");
}

}  // namespace

std::string restart_command(const Proposal& proposal) {
  if (proposal.restart.empty()) return {};
  if (proposal.restart[0] == "reload" && !proposal.own_restart.empty()) return proposal.own_restart;
  return (proposal.reloads_units ? "systemctl daemon-reload && " : "") +
         as_typed(systemctl_words(proposal.restart[0], proposal.restart[1]));
}

std::string restart_engine(const Proposal& proposal) {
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
  return proposal.reloads_units ? restart_command(proposal) : as_typed(words);
}

}  // namespace accel::configure
