#include "admin/terminal.hpp"
#include "app/bundle.hpp"
#include "app/plan_for.hpp"
#include "app/start.hpp"
#include "app/vendors.hpp"
#include "base/problem.hpp"
#include "ctk/commands/commands.hpp"
#include "ctk/output/plan.hpp"
#include "host/settings/file.hpp"
#include "sys/process.hpp"

namespace accel::ctk {
namespace {

// As much of the spec of a plain `docker run` as planning reads.
Spec default_docker_spec() {
  Spec spec(parse_json(R"({
    
    "process": {"capabilities": {"bounding": [
      "CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FSETID", "CAP_FOWNER", "CAP_MKNOD", "CAP_NET_RAW", "CAP_SETGID",
      "CAP_SETUID", "CAP_SETFCAP", "CAP_SETPCAP", "CAP_NET_BIND_SERVICE", "CAP_SYS_CHROOT", "CAP_KILL",
      "CAP_AUDIT_WRITE"]}},
    "mounts": [{"destination": "/dev/shm", "type": "tmpfs", "source": "shm", "options": ["size=67108864"]}],
    "linux": {"namespaces": [{"type": "network"}], "seccomp": {"defaultAction": "SCMP_ACT_ERRNO"}}})",
                       "Docker's default spec"));
  spec.add("linux/seccomp/syscalls", {{"action", "SCMP_ACT_ALLOW"}, {"names", kUsualSyscalls}});
  return spec;
}

Start start_from_bundle(const ExplainOptions& options, const Settings& settings) {
  Bundle bundle =
      options.bundle.empty() ? Bundle{.spec = default_docker_spec()} : open_bundle(options.bundle);
  for (const std::string& variable : options.variables) bundle.spec.add("process/env", variable);
  Start start = start_from_spec(kExplainRoute, bundle.spec, bundle.directory, settings);
  start.container.rootfs_is_writable |= options.bundle.empty();
  return start;
}

}  // namespace

void explain(const ExplainOptions& options, bool as_json) {
  for (const std::string& variable : options.variables) {
    if (!contains(variable, '='))
      throw Error("-e {} has no value", excerpt(variable)).with_remedy("write it as VAR=VALUE");
  }
  const SettingsFile file = load_settings(vendors());
  Environment caller{own_environment()};
  const auto job = options.bundle.empty() ? caller.find("SLURM_JOB_ID") : std::nullopt;
  append(caller.entries, options.variables);
  const Plan plan = plan_for(job ? start_as_caller(kApptainerRoute, {.network = Container::Network::hosts},
                                                   caller, std::nullopt, file.settings)
                                 : start_from_bundle(options, file.settings),
                             file);
  if (job && !as_json)
    print(fmt::format("In Slurm job {}, as `accel-ctk exec` starts a container with --contain:\n\n",
                      excerpt(*job)));
  print(as_json ? plan_json(plan) : plan_text(plan, options.is_full));
}

}  // namespace accel::ctk
