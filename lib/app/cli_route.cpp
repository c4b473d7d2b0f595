#include <unistd.h>

#include "app/memory_limits.hpp"
#include "app/plan_for.hpp"
#include "app/routes.hpp"
#include "host/schedulers/slurm.hpp"
#include "host/settings/file.hpp"
#include "inject/live_writer.hpp"
#include "plan/request.hpp"
#include "records/runtime_record.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"
#include "sys/process.hpp"

namespace accel {
namespace {

bool has_hosts_shm(const Tree& rootfs) {
  const Fd shm = rootfs.find("/dev/shm");
  const auto hosts = status("/dev/shm");
  return shm && hosts && status(shm).st_dev == hosts->st_dev;
}

// The engine turns the vendor's variables into flags, but knows neither ours nor those for memory.
Wishes read_flags_and_variables(const Vendor& vendor, const CommandCall& call, const Environment& caller,
                                const Settings& settings) {
  Wishes wishes = read_wishes(call.flags, vendor);
  const Wishes callers = read_wishes({caller, caller}, settings, infos_of());
  wishes.any_devices = callers.any_devices;
  wishes.device_memory = callers.device_memory;
  wishes.vendors[vendor.name].memory_limit = callers.of(vendor).memory_limit;
  return wishes;
}

// An engine that passes a pid is the administrator's. Apptainer and enroot pass none, and run as the user.
Start describe(const Vendor& vendor, const CommandCall& call, const LiveContainer& live,
               const Settings& settings) {
  const std::string scripts = "/.singularity.d/env";
  const bool is_callers = call.pid == 0;
  const Environment caller = is_callers ? job_environment() : Environment{};
  const Container::Inherited inherited = inherited_from_hook(caller);
  return {is_callers ? kCallerCommandRoute : kEngineCommandRoute,
          {.network = live.namespaces().network() ? Container::Network::own : Container::Network::hosts,
           .foreign_paths = live.foreign_paths(),
           .has_user_namespace = live.namespaces().has_own_users(),
           .has_own_dev = live.own_dev().has_value(),
           .has_own_shm =
               is_callers && inherited == Container::Inherited::nothing && !has_hosts_shm(live.rootfs()),
           .inherited_by_ranks = inherited,
           .startup_script = live.rootfs().find(scripts) ? scripts + "/93-accel.sh" : ""},
          read_flags_and_variables(vendor, call, caller, settings),
          {.who = is_callers ? Asker::Who::local_user : Asker::Who::administrator,
           .chose_by_flag = true,
           .user = is_callers ? std::optional(own_user()) : std::nullopt,
           .job = is_callers ? read_slurm_job(caller, infos_of()) : SlurmJob{},
           .ranks = read_ranks(caller)}};
}

void require_images_own_etc(const Tree& rootfs) {
  if (rootfs.find("/etc") && !rootfs.find("/etc", Tree::Reach::own_mount)) {
    throw Error("/etc is bound from the host, so the driver cannot be entered in its linker cache")
        .with_remedy("bind single files instead");
  }
}

// Apptainer shows what we print only if we fail.
void use_callers_stderr() {
  if (const Fd callers = standard_error_of(::getppid())) ::dup2(callers.get(), STDERR_FILENO);
}

}  // namespace

void serve_command(const Vendor& vendor, const CommandCall& call) {
  const SettingsFile file = load_settings(vendors());
  LiveContainer container(call.pid, call.rootfs);
  const Start start = describe(vendor, call, container, file.settings);
  const Route& route = start.route;
  Bookkeeper books = route.runs_as_caller ? books_of_caller(engines_process(), "container", "")
                                          : Bookkeeper(new_record("", call.pid));
  const Plan plan = plan_for(start, file, books);

  if (!plan.steps.drivers.empty()) require_images_own_etc(container.rootfs());
  if (route.runs_as_caller) use_callers_stderr();
  for (const Problem& problem : plan.problems) container.warn(problem);
  container.copy_warnings_to(books.open_for_warnings());
  const bool edits_cgroup =
      !route.runs_as_caller && call.edits_cgroup && file.settings.hook_edits_cgroups && !is_rootless();
  set_memory_limits(plan.steps.memory_limits, call.pid);
  apply_to_live_container(plan, {.edits_cgroup = edits_cgroup}, container);
}

}  // namespace accel
