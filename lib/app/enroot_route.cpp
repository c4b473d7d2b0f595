#include "app/plan_for.hpp"
#include "app/routes.hpp"
#include "app/start.hpp"
#include "host/schedulers/slurm.hpp"
#include "host/settings/file.hpp"
#include "inject/live_writer.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel {
namespace {

// enroot reads one variable from each line, and the last of a name wins.
void append_variables(const std::vector<Variable>& variables, const std::string& path) {
  std::string lines;
  for (const Variable& variable : variables)
    lines += fmt::format("{}={}\n", variable.name, printable(variable.value));
  write_all(open_file(path, O_WRONLY | O_APPEND).get(), lines, path);
}

}  // namespace

void serve_enroot() {
  const Environment caller{own_environment()};
  const std::string variables_file = caller.value("ENROOT_ENVIRON");
  if (variables_file.empty() || caller.value("ENROOT_ROOTFS").empty()) {
    throw Error("ENROOT_ROOTFS or ENROOT_ENVIRON is not set").with_remedy("let enroot run this hook");
  }
  LiveContainer container(0, caller.value("ENROOT_ROOTFS"));
  const Container described{.network = Container::Network::hosts,
                            .foreign_paths = container.foreign_paths(),
                            .has_own_dev = container.own_dev().has_value(),
                            .how_to_get_own_dev = "set ENROOT_RESTRICT_DEV=y",
                            .inherited_by_ranks = inherited_from_hook(caller)};
  const Environment image{split(read_file(variables_file), "\n")};
  const SettingsFile file = load_settings(vendors());
  Bookkeeper books = books_of_caller(engines_process(), "enroot", file_name(caller.value("ENROOT_ROOTFS")));
  const Plan plan =
      plan_for(start_as_caller(kEnrootRoute, described, caller, image, file.settings), file, books);
  for (const Problem& problem : plan.problems) container.warn(problem);
  if (plan.gives_devices_or_files()) apply_to_live_container(plan, {}, container);
  append_variables(plan.process.variables, variables_file);
}

}  // namespace accel
