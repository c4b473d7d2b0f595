#pragma once

#include <cstdint>
#include <string_view>

#include "admin/survey.hpp"
#include "base/problem.hpp"
#include "ctk/doctor/doctor.hpp"
#include "host/settings/file.hpp"

// No check changes anything. A note says that all is well, and a check that does not apply returns nothing.
namespace accel::ctk {

struct HostFacts {
  SettingsFile file;
  std::vector<Survey> surveys;
  std::uint64_t memlock_ceiling = 0;
  DoctorOptions options;

  // Those whose devices containers are likely to ask for.
  [[nodiscard]] std::vector<Survey> in_use() const {
    std::vector<Survey> used = surveys;
    std::erase_if(used, [](const Survey& survey) {
      return !survey.is_enabled || !survey.is_ready() || survey.is_incidental();
    });
    return used;
  }
};

// Doctor gives a remedy with every problem.
inline Problem or_remedy(const Problem& problem, const std::string& usual) {
  return problem.remedy.empty() ? problem.with_remedy("{}", usual) : problem;
}

// devices.cpp
Problems check_drivers(const HostFacts& host);
Problems check_nodes(const HostFacts& host);
Problems check_permissions(const HostFacts& host);
Problems check_libraries(const HostFacts& host);
Problems check_daemons(const HostFacts& host);

// device_memory.cpp
Problems check_device_memory(const HostFacts& host);

// system.cpp
Problems check_settings(const HostFacts& host);
Problems check_huge_pages(const HostFacts& host);
Problems check_memlock(const HostFacts& host);
Problems check_selinux(const HostFacts& host);

// runtime.cpp
Problems check_runtime(const HostFacts& host);
Problems check_daemon_reload(const HostFacts& host);

// engines.cpp
Problems check_engines(const HostFacts& host);
Problems check_podman(const HostFacts& host);

// gpus_flag.cpp
Problems check_gpus_flag(const HostFacts& host);

// kubernetes.cpp
Problems check_kubernetes(const HostFacts& host);

// trial.cpp. This one starts containers, so it runs only on request.
Problems check_by_running(const HostFacts& host);

// cdi_files.cpp
Problems check_cdi(const HostFacts& host);

}  // namespace accel::ctk
