// BuildKit ignores Docker's runtimes, and runs the program that a variable of dockerd names.
#include "configure/edit/lines.hpp"
#include "configure/engines/engine.hpp"

namespace accel::configure {

void add_docker_builds(const Options& options, const std::string& program, Proposal& proposal) {
  if (!options.builds && (!options.remove || !options.config_file.empty())) return;
  const std::string text = fmt::format(
      "# Written by `accel-ctk configure docker "
      "--builds`.\n[Service]\nEnvironment=\"DOCKER_BUILDKIT_RUNC_COMMAND={}\"\n",
      printable(replace_all(escaped(program, "\\\""), "%", "%%")));
  const Change drop_in =
      own_file("/etc/systemd/system/docker.service.d/zz-accel.conf", options.remove ? "" : text);
  if (difference(drop_in).empty()) return;
  proposal.changes.push_back(drop_in);
  proposal.reloads_units = true;
  proposal.restart = {"restart", "docker"};
  proposal.restart_warning = "Restarting Docker stops its running containers, unless live-restore is on.";
}

}  // namespace accel::configure
