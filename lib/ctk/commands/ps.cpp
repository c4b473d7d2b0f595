#include <ctime>

#include "admin/terminal.hpp"
#include "app/vendors.hpp"
#include "ctk/commands/commands.hpp"
#include "host/settings/file.hpp"
#include "records/container_record.hpp"

namespace accel::ctk {
namespace {

std::string time_text(std::int64_t seconds, bool is_local) {
  const std::time_t time = seconds;
  std::tm parts{};
  std::array<char, 32> text{};
  if ((is_local ? ::localtime_r(&time, &parts) : ::gmtime_r(&time, &parts)) == nullptr) return {};
  return {text.data(), is_local ? std::strftime(text.data(), text.size(), "%F %R", &parts)
                                : std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

std::string state_text(const ContainerRecord& container, const std::vector<Holding>& holdings) {
  std::string state = phase_of(container);
  Strings computing;
  for (const Holding& holding : holdings) {
    if (state != "running" || !holding.is_computing) return state;
    if (*holding.is_computing) computing.push_back(holding.index);
  }
  if (computing.empty()) return "idle";
  return computing.size() == holdings.size() ? "computing" : "computing on " + join(computing, ",");
}

std::string or_dash(const std::string& text) { return text.empty() ? "-" : text; }

std::string processes_text(const std::vector<HostProcess>& processes) {
  std::vector<Strings> rows{{"ON THE HOST", "NAME", "USER", "DEVICE"}};
  for (const auto& [vendor, index, pid, status] : processes) {
    rows.push_back({"process " + pid, status ? status->name : "-", status ? user_name(status->user) : "-",
                    fmt::format("{} {}", vendor->title, index)});
  }
  return processes.empty() ? "" : "\n" + fitted_table(rows);
}

std::int64_t seconds_of(const Ticket& ticket) { return static_cast<std::int64_t>(ticket.since / 1'000'000); }

std::string waiters_text(const std::vector<Ticket>& waiters) {
  std::vector<Strings> rows{{"WAITING", "USER", "REQUEST", "SINCE"}};
  for (const Ticket& waiter : waiters) {
    rows.push_back({fmt::format("process {}", waiter.pid), user_name(waiter.user),
                    fmt::format("free:{}", waiter.count), time_text(seconds_of(waiter), true)});
  }
  return waiters.empty() ? "" : "\n" + fitted_table(rows);
}

Json others_json(const std::vector<HostProcess>& processes, const std::vector<Ticket>& waiters) {
  Json json{{"processes", Json::array()}, {"waiters", Json::array()}};
  for (const auto& [vendor, index, pid, status] : processes) {
    json["processes"].push_back({{"pid", parse_number(pid).value_or(0)},
                                 {"name", or_null(status ? status->name : "")},
                                 {"user", or_null(status ? user_name(status->user) : "")},
                                 {"vendor", vendor->name},
                                 {"index", index}});
  }
  for (const Ticket& waiter : waiters) {
    json["waiters"].push_back({{"pid", waiter.pid},
                               {"user", user_name(waiter.user)},
                               {"count", waiter.count},
                               {"since", time_text(seconds_of(waiter), false)}});
  }
  return json;
}

}  // namespace

std::string devices_text(const std::vector<Holding>& holdings) {
  Strings parts;
  for (const Vendor& vendor : vendors()) {
    Strings indices;
    for (const Holding& holding : holdings) {
      if (holding.vendor == &vendor) indices.push_back(holding.index);
    }
    if (!indices.empty()) parts.push_back(fmt::format("{} {}", vendor.title, join(indices, ",")));
  }
  return join(parts, "; ");
}

std::string memory_text(const std::vector<Holding>& holdings) {
  Strings parts;
  for (const Holding& holding : holdings) {
    if (holding.memory_limit != 0)
      parts.push_back(fmt::format("{} of {}", holding.memory_used ? format_bytes(*holding.memory_used) : "?",
                                  format_bytes(holding.memory_limit)));
  }
  return join(parts, ", ");
}

std::string since_text(const ContainerRecord& container) {
  return time_text(container.since, /*is_local=*/true);
}

Json container_json(const ContainerRecord& container, const std::vector<Holding>& holdings) {
  const auto or_nothing = [](const auto& value) { return value ? Json(*value) : Json(); };
  Json devices = Json::array();
  for (const Holding& holding : holdings) {
    devices.push_back({{"vendor", holding.vendor->name},
                       {"index", holding.index},
                       {"reserved", holding.is_reserved},
                       {"computing", or_nothing(holding.is_computing)},
                       {"memory_limit", holding.memory_limit == 0 ? Json() : Json(holding.memory_limit)},
                       {"memory_used", or_nothing(holding.memory_used)}});
  }
  return {{"id", container.id},
          {"name", or_null(container.name)},
          {"user", or_null(user_name(container.user))},
          {"image", or_null(container.image)},
          {"state", phase_of(container)},
          {"since", time_text(container.since, /*is_local=*/false)},
          {"devices", devices}};
}

void ps(bool as_json) {
  const Occupancy occupancy = read_occupancy(load_settings(vendors()).settings);
  const std::vector<HostProcess> processes = host_processes(occupancy);
  std::vector<Ticket> waiters = read_queue();
  std::erase_if(waiters, std::mem_fn(&Ticket::is_starting));
  Json json = others_json(processes, waiters);
  Json& list = json["containers"] = Json::array();
  std::vector<Strings> rows{{"ID", "NAME", "USER", "IMAGE", "DEVICES", "STATE", "MEMORY", "SINCE"}};
  for (const ContainerRecord& container : occupancy.containers) {
    const std::vector<Holding> holdings = holdings_of(container, occupancy);
    if (!container.holds_devices() || holdings.empty()) continue;
    list.push_back(container_json(container, holdings));
    rows.push_back({Holder{container.id}.text(), or_dash(container.name), user_name(container.user),
                    container.image, devices_text(holdings), state_text(container, holdings),
                    memory_text(holdings), since_text(container)});
  }
  if (as_json) return print(to_text(json, 2));
  print((list.empty() ? "No container holds a device.\n"
                      : fitted_table(without_empty_columns(rows), {"SINCE", "IMAGE"})) +
        processes_text(processes) + waiters_text(waiters));
}

}  // namespace accel::ctk
