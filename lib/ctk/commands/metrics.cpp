#include "admin/terminal.hpp"
#include "app/vendors.hpp"
#include "ctk/commands/commands.hpp"
#include "host/settings/file.hpp"
#include "plan/choose/free_devices.hpp"

namespace accel::ctk {
namespace {

using Labels = std::map<std::string_view, std::string>;

class Gauge {
 public:
  Gauge(std::string_view name, std::string_view help) : name_(name), help_(help) {}

  void set(const Labels& labels, std::uint64_t value) {
    Strings pairs;
    // Prometheus wants UTF-8, and knows no escape for a control character but the newline's.
    for (const auto& [name, text] : labels)
      pairs.push_back(fmt::format("{}={}", name, to_text(printable(text))));
    values_[pairs.empty() ? "" : "{" + join(pairs, ",") + "}"] = value;
  }

  [[nodiscard]] std::string text() const {
    std::string text = fmt::format("# HELP accel_{0} {1}\n# TYPE accel_{0} gauge\n", name_, help_);
    for (const auto& [labels, value] : values_) text += fmt::format("accel_{}{} {}\n", name_, labels, value);
    return values_.empty() ? "" : text;
  }

 private:
  std::string_view name_;
  std::string_view help_;
  std::map<std::string, std::uint64_t> values_;  // A series that came twice would spoil the whole file.
};

std::string_view state_of(const Device& device, const std::vector<Device>& all) {
  if (device.fault || (device.holders.empty() && !device.why_unfit.empty())) return "faulty";
  if (has(device.holders, std::mem_fn(&Holder::has_reserved_it))) return "reserved";
  if (!device.holders.empty()) return "held";
  if (!device.busy_processes.empty()) return "busy";
  return why_not_free(device, all).empty() ? "free" : "withheld";
}

std::string device_metrics(const Occupancy& occupancy) {
  Gauge info("device_info", "A device of this host.");
  Gauge state("device_state", "1 for the state that the device is in.");
  Gauge computing("device_computing", "Whether a process computes on the device.");
  Gauge memory("device_memory_bytes", "The device's memory.");
  Gauge reserved("device_memory_reserved_bytes", "The sum of its holders' memory limits.");
  for (const Survey& survey : occupancy.surveys) {
    for (const Device& device : survey.inventory.devices) {
      const auto with = [&](Labels more) {
        more.insert({{"vendor", std::string(survey.vendor->name)}, {"index", device.index}});
        return more;
      };
      info.set(with({{"id", device.ids.empty() ? "" : device.ids.front()},
                     {"model", device.model},
                     {"pci_address", device.pci_address}}),
               1);
      for (const char* name : {"free", "held", "reserved", "busy", "withheld", "faulty"})
        state.set(with({{"state", name}}), state_of(device, survey.inventory.devices) == name ? 1 : 0);
      if (survey.inventory.tells_processes) computing.set(with({}), device.busy_processes.empty() ? 0 : 1);
      if (device.memory == 0) continue;
      memory.set(with({}), device.memory);
      reserved.set(with({}), device.reserved_memory());
    }
  }
  return info.text() + state.text() + computing.text() + memory.text() + reserved.text();
}

std::string holder_metrics(const Occupancy& occupancy) {
  Gauge holder("device_holder", "A container that holds the device.");
  Gauge limit("container_memory_limit_bytes", "The most that the container may allocate on the device.");
  Gauge used("container_memory_used_bytes", "What a container with a limit has allocated on the device.");
  for (const ContainerRecord& container : occupancy.containers) {
    for (const Holding& holding :
         container.holds_devices() ? holdings_of(container, occupancy) : std::vector<Holding>{}) {
      const Labels labels{{"vendor", std::string(holding.vendor->name)},
                          {"index", holding.index},
                          {"container_id", container.id},
                          {"name", container.name.empty() ? container.id : container.name},
                          {"user", user_name(container.user)},
                          {"image", container.image}};
      holder.set(labels, 1);
      if (holding.memory_limit != 0) limit.set(labels, holding.memory_limit);
      if (holding.memory_used) used.set(labels, *holding.memory_used);
    }
  }
  return holder.text() + limit.text() + used.text();
}

}  // namespace

void metrics() {
  const SettingsFile file = load_settings(vendors());
  const Occupancy occupancy = read_occupancy(file.settings);
  std::vector<Ticket> waiting = read_queue();
  std::erase_if(waiting, std::mem_fn(&Ticket::is_starting));
  Gauge waiters("waiters", "Commands that wait in the queue.");
  waiters.set({}, waiting.size());
  Gauge valid("settings_valid", "0 while no container gets a device because the settings cannot be read.");
  valid.set({}, file.errors.empty() ? 1 : 0);
  print(device_metrics(occupancy) + holder_metrics(occupancy) + waiters.text() + valid.text());
}

}  // namespace accel::ctk
