#include <ctime>

#include "admin/terminal.hpp"
#include "app/vendors.hpp"
#include "ctk/commands/commands.hpp"
#include "records/container_record.hpp"
#include "records/store.hpp"
#include "sys/privilege.hpp"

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

}  // namespace

std::vector<ContainerRecord> live_containers() {
  std::vector<ContainerRecord> containers = RecordStore::roots().read_live();
  if (is_rootless() && user_runtime_directory() != "/run") append(containers, RecordStore::own().read_live());
  for (ContainerRecord& container : containers) {
    // Podman has one large file for all of its containers, so only Docker's renames are followed.
    if (container.name.empty() || container.name_source.ends_with("/config.v2.json"))
      container.name = current_name(container);
  }
  std::stable_sort(containers.begin(), containers.end(),
                   [](const auto& a, const auto& b) { return a.since < b.since; });
  return containers;
}

void add_holders(const std::vector<ContainerRecord>& containers, std::vector<Survey>& surveys) {
  std::map<std::pair<std::string, std::string>, std::vector<Holder>> holders;
  for (const ContainerRecord& container : containers) {
    for (const auto& held : container.devices) {
      if (held.is_held) holders[{held.vendor, held.key}].push_back({container.id, container.name});
    }
  }
  for (Survey& survey : surveys) {
    for (Device& device : survey.inventory.devices)
      device.holders = holders[{std::string(survey.vendor->name), device.key()}];
  }
}

std::string devices_text(const ContainerRecord& container) {
  Strings parts;
  for (const Vendor& vendor : vendors()) {
    Strings indices;
    for (const auto& held : container.devices) {
      if (held.vendor == vendor.name) indices.push_back(held.index);
    }
    if (!indices.empty()) parts.push_back(fmt::format("{} {}", vendor.title, join(indices, ",")));
  }
  return join(parts, "; ");
}

std::string since_text(const ContainerRecord& container) {
  return time_text(container.since, /*is_local=*/true);
}

Json container_json(const ContainerRecord& container) {
  Json devices = Json::array();
  for (const auto& held : container.devices)
    devices.push_back({{"vendor", held.vendor}, {"index", held.index}});
  return {{"id", container.id},
          {"name", or_null(container.name)},
          {"since", time_text(container.since, /*is_local=*/false)},
          {"devices", devices}};
}

void ps(bool as_json) {
  Json list = Json::array();
  std::vector<Strings> rows{{"ID", "NAME", "DEVICES", "SINCE"}};
  for (const ContainerRecord& container : live_containers()) {
    if (!has(container.devices, std::mem_fn(&ContainerRecord::HeldDevice::is_held))) continue;
    list.push_back(container_json(container));
    rows.push_back({Holder{container.id}.text(), container.name.empty() ? "-" : container.name,
                    devices_text(container), since_text(container)});
  }
  if (as_json) return print(to_text({{"containers", list}}, 2));
  print(list.empty() ? "No container holds a device.\n" : table(rows));
}

}  // namespace accel::ctk
