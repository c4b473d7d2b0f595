#include "admin/terminal.hpp"
#include "app/bundle.hpp"
#include "app/plan_for.hpp"
#include "app/spec_hooks.hpp"
#include "app/vendors.hpp"
#include "base/problem.hpp"
#include "ctk/commands/commands.hpp"
#include "ctk/output/plan.hpp"
#include "host/settings/file.hpp"
#include "sys/process.hpp"

namespace accel::ctk {
namespace {

// The list of capabilities is short, because planning asks only whether there are any.
Container default_docker_container() {
  return {.has_spec = true,
          .bounding_capabilities{"CAP_CHOWN"},
          .has_seccomp_filter = true,
          .shm{.kind = SharedMemory::Kind::own_tmpfs, .bytes = std::uint64_t{64} << 20U}};
}

Container read_subject(const ExplainOptions& options, Container container) {
  if (!options.bundle.empty()) {
    const Bundle bundle = open_bundle(options.bundle);
    container = read_container_and_hooks(bundle.spec, bundle.directory);
  }
  for (const std::string& variable : options.variables) {
    if (!contains(variable, '=')) {
      throw Error("-e {} has no value", excerpt(variable)).with_remedy("write it as VAR=VALUE");
    }
    container.env.entries.push_back(variable);
  }
  return container;
}

}  // namespace

void explain(const ExplainOptions& options, bool as_json) {
  const Environment env{own_environment()};
  const auto job = options.bundle.empty() ? env.find("SLURM_JOB_ID") : std::nullopt;
  const Container usual =
      job ? Container{.env = env, .network = Container::Network::hosts, .callers_variables = env}
          : default_docker_container();
  const Plan plan =
      plan_for(job ? kApptainerRoute : kExplainRoute, read_subject(options, usual), load_settings(vendors()));
  if (job && !as_json)
    print(fmt::format("In Slurm job {}, as `accel-ctk exec` starts a container with --contain:\n\n",
                      excerpt(*job)));
  print(as_json ? plan_json(plan) : plan_text(plan, options.is_full));
}

}  // namespace accel::ctk
