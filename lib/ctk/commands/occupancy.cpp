#include "ctk/commands/occupancy.hpp"

#include <pwd.h>

#include "app/holders.hpp"
#include "app/vendors.hpp"
#include "host/hardware/device_memory.hpp"
#include "records/store.hpp"
#include "records/user_records.hpp"
#include "sys/cgroup.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"

namespace accel::ctk {
namespace {

std::optional<std::uint64_t> memory_used(const ContainerRecord& container, const Vendor& vendor,
                                         const Device& device) try {
  const auto process = find_first_process(container);
  if (!process) return std::nullopt;
  const std::string cgroup = "/sys/fs/cgroup" + cgroup_of(std::to_string(process->pid), "");
  if (vendor.read_memory_use == nullptr) return read_dmem_use(device, cgroup);
  return device.ids.empty() ? std::nullopt : vendor.read_memory_use(device.ids.front(), cgroup);
} catch (const Error&) {
  return std::nullopt;  // It has just ended.
}

bool is_in_container(const std::string& pid) {
  const auto theirs = link_target("/proc/" + pid + "/ns/mnt");
  return !theirs || theirs != link_target("/proc/self/ns/mnt");
}

}  // namespace

std::vector<ContainerRecord> live_containers() {
  if (!is_rootless())
    RecordStore::own().sweep();  // The system log learns of a release when we first notice it.
  std::vector<ContainerRecord> containers = RecordStore::roots().read_live();
  append(containers, user_records::read_live());
  // Release 0.2.0 kept a rootless container's record only where its own user can read it.
  for (ContainerRecord& own : is_rootless() && user_runtime_directory() != "/run"
                                  ? RecordStore::own().read_live()
                                  : std::vector<ContainerRecord>{}) {
    if (!has(containers, [&](const ContainerRecord& listed) { return listed.file == own.file; }))
      containers.push_back(std::move(own));
  }
  for (ContainerRecord& container : containers) {
    // Podman has one large file for all of its containers, so only Docker's renames are followed.
    if (container.name.empty() || container.name_source.ends_with("/config.v2.json"))
      read_engines_names(container);
  }
  std::stable_sort(containers.begin(), containers.end(),
                   [](const auto& a, const auto& b) { return a.since < b.since; });
  return containers;
}

Occupancy read_occupancy(const Settings& settings) {
  Occupancy occupancy{live_containers(),
                      survey_host(settings, /*wants_all_names=*/true, /*wants_state=*/true)};
  for (Survey& survey : occupancy.surveys) {
    for (Device& device : survey.inventory.devices) {
      for (const ContainerRecord& container : occupancy.containers)
        add_holder(container, *survey.vendor, device);
    }
  }
  return occupancy;
}

std::vector<Holding> holdings_of(const ContainerRecord& container, const Occupancy& occupancy) {
  std::vector<Holding> holdings;
  for (const Vendor& vendor : vendors()) {
    const auto survey = std::find_if(occupancy.surveys.begin(), occupancy.surveys.end(),
                                     [&](const Survey& s) { return s.vendor == &vendor; });
    for (const ContainerRecord::HeldDevice& held : container.devices) {
      if (held.vendor != vendor.name) continue;
      const Device* device = nullptr;
      for (std::size_t i = 0; survey != occupancy.surveys.end() && i < survey->inventory.devices.size();
           ++i) {
        if (contains(survey->inventory.devices[i].keys(), held.key)) device = &survey->inventory.devices[i];
      }
      if (container.is_users && (device == nullptr || !user_can_open(container, *device))) continue;
      Holding& holding = holdings.emplace_back(
          Holding{&vendor, device == nullptr ? held.index : device->index, held.is_reserved});
      holding.memory_limit = held.memory;
      if (device == nullptr) continue;
      if (survey->inventory.tells_processes && device->why_unfit.empty())
        holding.is_computing = !device->busy_processes.empty();
      if (held.memory != 0) holding.memory_used = memory_used(container, vendor, *device);
    }
  }
  return holdings;
}

std::string phase_of(const ContainerRecord& container) {
  if (container.nodes.empty()) return "starting";
  return container.restarts && !is_live(container) ? "restarting" : "running";
}

std::vector<HostProcess> host_processes(const Occupancy& occupancy) {
  std::vector<HostProcess> processes;
  for (const Survey& survey : occupancy.surveys) {
    for (const Device& device : survey.inventory.devices) {
      for (const std::string& pid : device.busy_processes) {
        if (device.holders.empty() || !is_in_container(pid))
          processes.push_back({survey.vendor, device.index, pid, read_process_status(pid)});
      }
    }
  }
  return processes;
}

std::string user_name(const std::optional<uid_t>& user) {
  if (!user) return {};
  const passwd* entry = ::getpwuid(*user);
  return entry == nullptr ? std::to_string(*user) : entry->pw_name;
}

}  // namespace accel::ctk
