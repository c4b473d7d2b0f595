#include <fmt/format.h>

#include "admin/survey.hpp"
#include "admin/terminal.hpp"
#include "app/vendors.hpp"
#include "ctk/commands/commands.hpp"
#include "ctk/commands/occupancy.hpp"
#include "ctk/output/wording.hpp"
#include "host/settings/file.hpp"
#include "oci/json.hpp"
#include "plan/choose/free_devices.hpp"

namespace accel::ctk {
namespace {

PciAccelerator card_of(const Survey& survey, const Device& device) {
  const auto card = std::find_if(survey.on_bus.begin(), survey.on_bus.end(),
                                 [&](const PciAccelerator& c) { return c.address == device.pci_address; });
  return card == survey.on_bus.end() ? PciAccelerator{} : *card;
}

std::string model_of(const PciAccelerator& card) { return card.model.empty() ? card.pci_id : card.model; }

std::string model_of(const Device& device, const PciAccelerator& card) {
  if (device.model.empty()) return model_of(card);
  if (!device.model_is_chip || card.model.empty()) return device.model;
  return fmt::format("{} ({})", card.model, device.model);
}

Strings paths_of(const std::vector<Node>& nodes) {
  Strings paths;
  for (const Node& node : nodes) paths.push_back(node.path);
  return paths;
}

Json text_or_null(const std::optional<Problem>& problem) { return problem ? Json(problem->text()) : Json(); }

Json card_json(const Survey& survey, const PciAccelerator& card) {
  return {{"vendor", survey.vendor->name},
          {"model", or_null(model_of(card))},
          {"pci_address", card.address},
          {"pci_id", or_null(card.pci_id)},
          {"numa_node", card.numa_node ? Json(*card.numa_node) : Json()}};
}

Json holders_json(const Device& device) {
  Json list = Json::array();
  for (const Holder& holder : device.holders)
    list.push_back({{"id", holder.id}, {"name", or_null(holder.name)}});
  return list;
}

std::string holders_text(const Device& device) {
  Strings names;
  for (const Holder& holder : device.holders)
    names.push_back(holder.name.empty() ? holder.text() : holder.name);
  if (device.is_excluded) names.emplace_back("(excluded)");
  return abridged(names, 40);
}

// Only a reason that no other column shows.
std::string not_free_text(const Survey& survey, const Device& device) {
  const bool is_shown = device.fault || device.is_excluded || !device.holders.empty();
  return is_shown ? "" : why_not_free(device, survey.inventory.devices);
}

Json device_json(const Survey& survey, const Device& device) {
  const PciAccelerator card = card_of(survey, device);
  Json json = card_json(survey, card);
  json.update({{"index", device.index},
               {"model", or_null(model_of(device, card))},
               {"id", device.ids.empty() ? Json() : Json(device.ids.front())},
               {"pci_address", device.pci_address},
               {"module_id", or_null(device.module_id)},
               {"partition", or_null(device.partition)},
               {"nodes", paths_of(device.nodes)},
               {"driver_version", or_null(survey.inventory.driver_version)},
               {"fault", text_or_null(device.fault)},
               {"excluded", device.is_excluded},
               {"not_free", or_null(why_not_free(device, survey.inventory.devices))},
               {"memory_bytes", device.memory == 0 ? Json() : Json(device.memory)},
               {"reserved_memory_bytes", device.reserved_memory()},
               {"holders", holders_json(device)}});
  return json;
}

Json surveys_json(const std::vector<Survey>& surveys) {
  Json json{{"vendors", Json::array()}, {"devices", Json::array()}, {"unserved_devices", Json::array()}};
  for (const Survey& survey : surveys) {
    const Inventory& inventory = survey.inventory;
    json["vendors"].push_back({{"vendor", survey.vendor->name},
                               {"enabled", survey.is_enabled},
                               {"driver_version", or_null(inventory.driver_version)},
                               {"shared_nodes", paths_of(inventory.control_nodes)},
                               {"fault", text_or_null(inventory.fault)},
                               {"warnings", texts_of(inventory.problems)}});
    for (const Device& device : inventory.devices) json["devices"].push_back(device_json(survey, device));
    for (const PciAccelerator& card : survey.unserved()) {
      json["unserved_devices"]
          .emplace_back(card_json(survey, card))
          .update({{"bound_driver", or_null(card.driver)}, {"fault", card.cause()}});
    }
  }
  return json;
}

std::string names_in_dev(const std::vector<Node>& nodes) {
  Strings names = paths_of(nodes);
  for (std::string& name : names) name.erase(0, std::string_view("/dev/").size());
  return join(names, " ");
}

// As in "80 GiB, 36 GiB reserved".
std::string memory_text(const Device& device) {
  if (device.memory == 0) return {};
  const std::uint64_t reserved = device.reserved_memory();
  return format_bytes(device.memory) + (reserved == 0 ? "" : ", " + format_bytes(reserved) + " reserved");
}

std::string device_table(const Survey& survey) {
  const auto numa = [](const PciAccelerator& card) {
    return card.numa_node ? std::to_string(*card.numa_node) : "";
  };
  std::vector<Strings> rows{{"INDEX", "MODEL", "ID", "PCI ADDRESS", "NUMA", "MODULE", "PARTITION", "MEMORY",
                             "NODES IN /dev", "HELD BY", "NOT FREE", "FAULT"}};
  for (const Device& device : survey.inventory.devices) {
    const PciAccelerator card = card_of(survey, device);
    rows.push_back({device.index, model_of(device, card), device.ids.empty() ? "" : device.ids.front(),
                    device.pci_address, numa(card), device.module_id, device.partition, memory_text(device),
                    names_in_dev(device.nodes), holders_text(device), not_free_text(survey, device),
                    device.fault ? device.fault->what : ""});
  }
  for (const PciAccelerator& card : survey.unserved()) {
    rows.push_back({"", model_of(card), "", card.address, numa(card), "", "", "", "", "", "", card.cause()});
  }
  if (rows.size() == 1) return {};
  const std::string text =
      fitted_table(without_empty_columns(rows), {"NODES IN /dev", "NUMA", "ID", "PCI ADDRESS"}, "  ");
  return styled(text.substr(0, text.find('\n')), Style::faint) + text.substr(text.find('\n'));
}

std::string vendor_text(const Survey& survey) {
  const Inventory& inventory = survey.inventory;
  std::string text = styled(std::string(survey.vendor->title), Style::heading);
  if (!inventory.driver_version.empty()) text += ", driver " + printable(inventory.driver_version);
  if (!survey.is_enabled) text += fmt::format(", turned off by the setting {}.enabled", survey.vendor->name);
  text += "\n" + device_table(survey);
  if (!inventory.control_nodes.empty()) {
    text += "  Shared nodes: " + join(paths_of(inventory.control_nodes), " ") + "\n";
  }
  if (inventory.fault) text += paragraph(styled("  fault: ", Style::bad), 9, inventory.fault->text());
  for (const std::string& warning : texts_of(inventory.problems)) {
    text += paragraph(styled("  warning: ", Style::warning), 11, warning);
  }
  return text;
}

}  // namespace

void list(const ListOptions& options, bool as_json) {
  const SettingsFile file = load_settings(vendors());
  file.require_valid();
  if (options.as_gres) return print(gres_text(survey_host(file.settings, /*wants_all_names=*/true)));
  const std::vector<Survey> surveys = read_occupancy(file.settings).surveys;
  if (as_json) {
    Json json = surveys_json(surveys);
    if (options.shows_topology) add_topology(surveys, json);
    return print(to_text(json, 2));
  }
  if (options.shows_topology && !surveys.empty()) return print(topology_text(surveys));
  Strings sections;
  for (const Survey& survey : surveys) sections.push_back(vendor_text(survey));
  print(surveys.empty() ? "No accelerators found.\n" : join(sections, "\n"));
}

}  // namespace accel::ctk
