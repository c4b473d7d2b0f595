#pragma once

#include <optional>
#include <string>
#include <vector>

#include "admin/survey.hpp"
#include "records/container_record.hpp"
#include "records/queue.hpp"

// Who uses the host's devices, for `list`, `ps`, `inspect` and `metrics`.
namespace accel::ctk {

// Root's and the users' that hold a device, or that we gave something. The oldest is first.
std::vector<ContainerRecord> live_containers();

struct Occupancy {
  std::vector<ContainerRecord> containers;
  std::vector<Survey> surveys;  // With each device's holders, processes and memory.
};

Occupancy read_occupancy(const Settings& settings);

// One device of one container.
struct Holding {
  const VendorInfo* vendor = nullptr;
  std::string index;
  bool is_reserved = false;
  std::optional<bool> is_computing;  // Empty if the driver does not tell.
  std::uint64_t memory_limit = 0;
  std::optional<std::uint64_t> memory_used;
};

std::vector<Holding> holdings_of(const ContainerRecord& container, const Occupancy& occupancy);

// "starting", "running" or "restarting".
std::string phase_of(const ContainerRecord& container);

// A process that computes on a device and is in no container that holds it.
struct HostProcess {
  const VendorInfo* vendor = nullptr;
  std::string index;
  std::string pid;
  std::optional<ProcessStatus> status;
};

std::vector<HostProcess> host_processes(const Occupancy& occupancy);

// The login name, or else the number. Empty if there is no user.
std::string user_name(const std::optional<uid_t>& user);

}  // namespace accel::ctk
