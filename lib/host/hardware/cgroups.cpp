#include "host/hardware/cgroups.hpp"

#include <fmt/format.h>

#include "sys/cgroup.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"

namespace accel {

// systemd keeps a-b.slice inside a.slice.
std::string parent_cgroup(const std::string& cgroup) {
  if (cgroup.starts_with('/')) return parent_path(cgroup);
  const std::string slice = cgroup.substr(0, cgroup.find(':'));
  std::string path;
  for (std::size_t dash = slice.find('-'); dash != std::string::npos; dash = slice.find('-', dash + 1)) {
    path += "/" + slice.substr(0, dash) + ".slice";
  }
  return path + "/" + slice;
}

CpuSet available_cpus(const std::string& cgroups_path) {
  const bool unified = is_cgroup_v2();
  const auto cpus_of = [&](const std::string& cgroup) {
    return parse_cpu_list(read_attribute(unified ? "/sys/fs/cgroup" + cgroup + "/cpuset.cpus.effective"
                                                 : "/sys/fs/cgroup/cpuset" + cgroup + "/cpuset.cpus"));
  };
  const std::string own = cgroup_of("self", unified ? "" : "cpuset");
  // systemd gives users this controller only if the administrator says so.
  if (is_rootless()) return unified ? cpus_of(own) : CpuSet{};
  const bool is_relative = !cgroups_path.starts_with('/') && !contains(cgroups_path, ':');
  for (std::string cgroup = is_relative ? own : parent_cgroup(cgroups_path);; cgroup = parent_path(cgroup)) {
    if (CpuSet cpus = cpus_of(cgroup); !cpus.empty() || cgroup.size() <= 1) return cpus;
  }
}

std::optional<std::uint64_t> lowest_memory_limit(const std::string& cgroups_path) {
  const bool unified = is_cgroup_v2();
  std::string cgroup = parent_cgroup(cgroups_path);
  if (!cgroups_path.starts_with('/')) {
    // A relative path counts from our own cgroup, and a rootless engine's slice from the user's own systemd.
    const std::string own = cgroup_of("self", unified ? "" : "memory");
    if (!contains(cgroups_path, ':'))
      cgroup = own;
    else if (is_rootless())
      cgroup = own.substr(0, own.find('/', own.find("/user@") + 1)) + cgroup;
  }
  std::optional<std::uint64_t> lowest;
  for (;; cgroup = parent_path(cgroup)) {
    const auto limit =
        parse_number(read_attribute(unified ? "/sys/fs/cgroup" + cgroup + "/memory.max"
                                            : "/sys/fs/cgroup/memory" + cgroup + "/memory.limit_in_bytes"));
    if (limit) lowest = std::min(*limit, lowest.value_or(*limit));
    if (cgroup.size() <= 1) return lowest;
  }
}

std::string cgroup_directory(const std::string& cgroups_path) {
  const Strings unit = split(cgroups_path, ":");
  const std::string top = is_cgroup_v2() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/devices";
  if (cgroups_path.starts_with('/')) return top + cgroups_path;
  if (unit.size() != 3 || is_rootless()) return {};
  return fmt::format("{}{}/{}-{}.scope", top, parent_cgroup(cgroups_path), unit[1], unit[2]);
}

}  // namespace accel
