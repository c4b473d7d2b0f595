#pragma once

#include <cstdint>
#include <string_view>

#include "app/settings_file.hpp"
#include "ctk/doctor/finding.hpp"
#include "ctk/survey.hpp"

// No check changes anything.
namespace accel::ctk {

struct HostFacts {
  SettingsFile file;
  std::vector<Survey> surveys;
  std::uint64_t memlock_ceiling = 0;

  // Those whose devices containers can ask for.
  [[nodiscard]] std::vector<Survey> in_use() const {
    std::vector<Survey> used = surveys;
    std::erase_if(used, [](const Survey& survey) { return !survey.is_enabled || !survey.is_ready(); });
    return used;
  }
};

// devices.cpp
Findings check_drivers(const HostFacts& host);
Findings check_nodes(const HostFacts& host);
Findings check_permissions(const HostFacts& host);
Findings check_libraries(const HostFacts& host);

// system.cpp
Findings check_settings(const HostFacts& host);
Findings check_huge_pages(const HostFacts& host);
Findings check_memlock(const HostFacts& host);
Findings check_selinux(const HostFacts& host);

// runtime.cpp
Findings check_runtime(const HostFacts& host);
Findings check_daemon_reload(const HostFacts& host);

// engines.cpp
Findings check_engines(const HostFacts& host);
Findings check_gpus_flag(const HostFacts& host);
Findings check_podman(const HostFacts& host);

// cdi_files.cpp
Findings check_cdi(const HostFacts& host);

}  // namespace accel::ctk
