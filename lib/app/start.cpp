#include "app/start.hpp"

#include "app/spec_hooks.hpp"
#include "app/vendors.hpp"
#include "host/container.hpp"
#include "host/docker.hpp"
#include "host/schedulers/slurm.hpp"
#include "plan/request.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"
#include "sys/process_id.hpp"

namespace accel {
namespace {

// In a user namespace the capability gives no power over the host. Pods get it for lesser things, such as a
// FUSE mount, so a pod must also be privileged.
bool is_administrator(const Container& container) {
  return contains(container.bounding_capabilities, "CAP_SYS_ADMIN") && !container.has_user_namespace &&
         (!container.pod || container.is_privileged);
}

// Podman has no daemon, so it keeps the login id of the user who ran it with sudo.
std::optional<std::uint32_t> user_behind(const Container& container) {
  if (is_rootless()) return own_user();
  if (container.engine != Container::Engine::podman) return std::nullopt;
  const std::uint32_t login = parse_number<std::uint32_t>(read_attribute("/proc/self/loginuid")).value_or(0);
  return login == 0 || login == UINT32_MAX ? std::nullopt : std::optional(login);
}

}  // namespace

Start start_from_spec(const Route& route, const Spec& spec, const std::string& bundle,
                      const Settings& settings, const std::string& id, const std::string& program) try {
  Start start{route, read_container(spec, bundle)};
  Container& container = start.container;
  Asker& asker = start.asker;
  start.wishes =
      read_wishes({.variables = variables_of(spec), .volumes = container.volumes}, settings, infos_of());

  const ListedHooks hooks = read_listed_hooks(spec);
  container.vendors_with_hooks = hooks.vendors;
  asker.who = is_administrator(container) ? Asker::Who::administrator : Asker::Who::image;
  asker.cdi_vendors = hooks.cdi_vendors;
  asker.chose_by_cdi = !hooks.cdi_vendors.empty() || hooks.has_vendors_cdi_hook;
  // Podman and CRI-O add a vendor's hook to every container that a file in hooks.d matches.
  const bool is_podmans = container.engine == Container::Engine::podman;
  for (const Vendor& vendor : vendors()) {
    if (vendor.is_named_by_gpus_flag && contains(hooks.vendors, vendor.name))
      asker.chose_by_flag = !container.pod && !is_podmans;
    if (!vendor.runtime_name.empty() &&
        file_name(program).find(fmt::format("{}-container-runtime", vendor.runtime_name)) !=
            std::string::npos)
      asker.runtime_vendor = vendor.name;
  }
  // Some engines write no rule for a privileged container's CDI devices. The container can then use every
  // device, and needs the driver.
  if (container.is_privileged && container.listed_nodes.empty() && !asker.cdi_vendors.empty() &&
      !container.pod)
    container.listed_nodes = character_devices(spec);
  const DockerOptions docker =
      container.pod ? DockerOptions{} : read_docker_options(docker_directory_of(spec, id));
  container.restarts = docker.restarts;
  asker.gpus_flag = docker.gpus;
  for (const std::string& name : docker.cdi_names) {
    asker.chose_by_cdi |= has(vendors(), [&](const Vendor& vendor) {
      return name.starts_with(fmt::format("{}=", vendor.cdi_kind));
    });
  }
  asker.user = user_behind(container);
  asker.cdi_devices = hooks.cdi_devices;
  if (!container.pod) asker.job = read_engines_slurm_job(variables_of(spec), infos_of());
  asker.is_build_step =
      bundle.find("/buildkit/") != std::string::npos && parent_path(bundle).ends_with("/executor");
  return start;
} catch (const WrongType& error) {
  throw Error("{}/config.json is not an OCI spec: {}", bundle, error.what());
}

Start start_as_caller(const Route& route, const Container& container, const Environment& caller,
                      const std::optional<Environment>& image, const Settings& settings) {
  WishSources sources{.variables = image.value_or(Environment{}), .typed = caller};
  append(sources.variables.entries, caller.entries);
  return {route,
          container,
          read_wishes(sources, settings, infos_of()),
          {.who = image ? Asker::Who::image : Asker::Who::local_user,
           .user = own_user(),
           .job = read_slurm_job(caller, infos_of()),
           .ranks = read_ranks(caller)}};
}

}  // namespace accel
