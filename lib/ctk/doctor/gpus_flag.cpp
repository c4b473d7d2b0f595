// Docker chooses how to serve --gpus when it starts, by the programs on its PATH and by its version.
#include "admin/cdi.hpp"
#include "app/vendors.hpp"
#include "configure/engines/docker_daemon.hpp"
#include "ctk/doctor/checks.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel::ctk {
namespace {

constexpr const char* kRestartDocker = "run `systemctl restart docker`, which stops running containers";

// The CDI kind that --gpus means to this Docker. Empty if it has no file for one.
std::string kind_for_gpus_flag() {
  const std::string version = configure::version_of("dockerd");
  Problems ignored;
  const auto devices = cdi_devices({}, ignored);
  const auto is_defined = [&](const Vendor& vendor) {
    return devices.contains(fmt::format("{}=all", vendor.cdi_kind));
  };
  const Vendor& named =
      *std::find_if(vendors().begin(), vendors().end(), std::mem_fn(&Vendor::is_named_by_gpus_flag));
  if (configure::is_on_host(std::string(named.cdi_hook_name)))
    return compare_versions(version, "29.2") >= 0 && is_defined(named) ? std::string(named.cdi_kind) : "";
  if (compare_versions(version, "29.3") < 0 || configure::is_on_host(configure::kGpusFlagHook) ||
      is_defined(named))
    return {};
  return devices.contains(fmt::format("{}=all", configure::kGpusFlagsOtherKind))
             ? configure::kGpusFlagsOtherKind
             : "";
}

bool is_dockers_default() try {
  return configure::propose({.engine = "docker"}).is_default;
} catch (const Error&) {
  return false;  // The check of the engines says why.
}

Problem service_by_cdi(const std::string& kind) {
  if (is_dockers_default())
    return {Severity::note, "served from the CDI file for " + kind + ", through our runtime"};
  return {
      Severity::warning,
      "Docker serves `--gpus N` from the CDI file for " + kind +
          ", and so takes the first N devices, held or not",
      "run `accel-ctk configure docker --set-as-default --restart`, so that our runtime chooses free ones"};
}

Problem service_of_gpus_flag() {
  const std::string hook = find_program(configure::kGpusFlagHook, own_path());
  if (!hook.empty() && file_name(real_path(hook).value_or("")) != "accel-container-hook")
    return {Severity::note, "served by another toolkit's " + hook};
  if (const auto docker = configure::find_docker_daemon({}); docker && docker->has_missed_gpus_hook()) {
    return {Severity::warning,
            fmt::format("Docker started before {} was installed, so `docker run --gpus` fails unless that "
                        "name was there already",
                        hook),
            kRestartDocker};
  }
  if (const std::string kind = kind_for_gpus_flag(); !kind.empty()) return service_by_cdi(kind);
  if (!hook.empty()) return {Severity::note, "served by our hook, as " + hook};
  return {Severity::warning,
          fmt::format("`docker run --gpus` fails, because {} is not on PATH", configure::kGpusFlagHook),
          fmt::format("install accel-container-toolkit-compat, and {}", kRestartDocker)};
}

}  // namespace

Problems check_gpus_flag(const HostFacts& host) {
  if (host.in_use().empty() || !configure::is_on_host("dockerd")) return {};
  Problems findings{service_of_gpus_flag()};
  if (!host.file.settings.hook_edits_cgroups) {
    findings.push_back(
        {Severity::warning,
         host.file.origins.at("hook.edit_cgroups").place +
             " turns hook.edit_cgroups off, so root's containers cannot open the devices that the hook gives",
         "delete that line; rootless containers do not need it"});
  }
  return findings;
}

}  // namespace accel::ctk
