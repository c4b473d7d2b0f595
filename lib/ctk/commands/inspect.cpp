#include "admin/terminal.hpp"
#include "app/vendors.hpp"
#include "ctk/commands/commands.hpp"
#include "ctk/output/wording.hpp"
#include "host/settings/file.hpp"

namespace accel::ctk {
namespace {

// A pod's container is named NAMESPACE/POD/CONTAINER, and people type any part of that.
bool is_known_as(const ContainerRecord& container, const std::string& name) {
  return container.id.starts_with(name) ||
         ("/" + container.name + "/").find("/" + name + "/") != std::string::npos;
}

// Two engines, or two namespaces of one, can each have a container with the same id.
std::string unique_name(const ContainerRecord& container) {
  return container.file.substr(0, container.file.rfind('.'));
}

ContainerRecord find_container(const std::string& name, std::vector<ContainerRecord> found) {
  const auto is_exact = [&](const ContainerRecord& container) {
    return container.id == name || container.name == name || unique_name(container) == name;
  };
  const bool has_exact = has(found, is_exact);
  std::erase_if(found, [&](const ContainerRecord& container) {
    return name.empty() || !(has_exact ? is_exact(container) : is_known_as(container, name));
  });
  if (found.size() == 1) return found.front();
  if (found.empty())
    throw Error("no running container named {} has an accelerator from us", excerpt(name))
        .with_remedy("choose from `accel-ctk ps`");
  Strings names;
  for (const ContainerRecord& container : found) {
    const bool has_twin = has(found, [&](const ContainerRecord& other) {
      return &other != &container && other.id == container.id;
    });
    names.push_back(has_twin ? unique_name(container) : Holder{container.id, container.name}.text());
  }
  throw Error("{} could be any of {}", excerpt(name), abridged(names, 300)).with_remedy("give one of those");
}

std::string grant_text(const ContainerRecord& container, const std::vector<Holding>& holdings,
                       const Strings& nodes, bool is_monitor) {
  std::string text;
  const auto add = [&](const char* label, const std::string& value) {
    if (!value.empty()) text += paragraph(styled(fmt::format("{:11}", label), Style::heading), 11, value);
  };
  add("ID", container.id);
  add("Name", container.name);
  add("User", user_name(container.user));
  add("Image", container.image);
  add("Since", since_text(container));
  add("Devices", devices_text(holdings) + (is_monitor ? ", as a monitor" : ""));
  add("Memory", memory_text(holdings));
  add("Nodes", join(fold_numbered(nodes), " "));
  for (const std::string& variable : container.variables) add("Variable", variable);
  for (const std::string& warning : container.warnings) add("Warning", warning);
  return text;
}

}  // namespace

bool inspect(const std::string& name, bool as_json) {
  const Occupancy occupancy = read_occupancy(load_settings(vendors()).settings);
  const ContainerRecord container =
      find_container(name.starts_with('/') ? name.substr(1) : name, occupancy.containers);
  const std::vector<Holding> holdings = holdings_of(container, occupancy);
  const std::vector<Finding> findings = check_live_container(container);
  const bool is_monitor = !container.devices.empty() && !container.devices.front().is_held;
  Strings nodes;
  for (const Node& node : container.nodes) nodes.push_back(node.path);
  Json json = container_json(container, holdings);
  json.update(findings_json(findings));
  json.update({{"monitor", is_monitor},
               {"nodes", nodes},
               {"variables", container.variables},
               {"start_warnings", container.warnings}});
  print(as_json ? to_text(json, 2)
                : grant_text(container, holdings, nodes, is_monitor) + "\n" + findings_text(findings));
  return !has_fault(findings);
}

}  // namespace accel::ctk
