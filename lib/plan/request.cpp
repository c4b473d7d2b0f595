#include "plan/request.hpp"

#include "plan/request_grammar.hpp"

namespace accel {
namespace {

// Only whoever may mount host paths can mount /dev/null, which is why clusters trust this over a variable.
std::optional<Request> from_mounts(const VendorInfo& vendor, const Container& container,
                                   Environment& switches) {
  const std::string directory = std::string(vendor.request_mount_directory) + "/";
  Strings ids;
  Strings switch_values;
  for (const Volume& volume : container.volumes) {
    if (volume.source != "/dev/null" || !volume.destination.starts_with(directory)) continue;
    const std::string name = volume.destination.substr(directory.size());
    const std::string cdi_name = "cdi/" + std::string(vendor.cdi_kind);
    if (volume.destination.starts_with(std::string(vendor.switch_mount_directory) + "/")) {
      switch_values.push_back(file_name(name));
    } else if (name.starts_with(cdi_name) && name.size() > cdi_name.size()) {
      ids.push_back(name.substr(cdi_name.size() + 1));
    } else {
      ids.push_back(name);
    }
  }
  if (!switch_values.empty()) switches.add(vendor.variable_set_by_mounts, join(switch_values, ","));
  if (ids.empty()) return std::nullopt;
  return parse_request(vendor, directory + "*", join(ids, ","));
}

std::optional<Request> from_swarm(const VendorInfo& vendor, const VendorSettings& settings,
                                  const Environment& env) {
  if (settings.swarm_resources.empty()) return std::nullopt;
  Strings names = settings.swarm_resources;
  for (const std::string& entry : env.entries) {
    if (vendor.swarm_id_prefix.empty() || !entry.starts_with("DOCKER_RESOURCE_")) continue;
    const std::string name = entry.substr(0, entry.find('='));
    if (lower(entry.substr(name.size())).starts_with("=" + std::string(vendor.swarm_id_prefix))) {
      if (!contains(names, name)) names.push_back(name);
      break;  // A task has one resource per vendor.
    }
  }
  std::erase_if(names, [&](const std::string& name) { return !env.find(name); });
  if (names.empty()) return std::nullopt;
  Strings values;
  for (const std::string& name : names) values.push_back(env.value(name));
  return parse_request(vendor, excerpt(names.front()), join(values, ","));
}

// The value that `--gpus` gives this vendor's variable. Empty if the container's own value stands.
std::optional<std::string> value_from_gpus_flag(const VendorInfo& vendor, const Facts& facts) {
  if (!facts.redirect) return std::nullopt;
  if (facts.redirect->from->name == vendor.name) return "void";
  const std::string value = facts.container.env.value(facts.redirect->from->devices_variable);
  const bool own_is_narrower = value == "all" && !facts.container.env.value(vendor.devices_variable).empty();
  return facts.redirect->to->name == vendor.name && !own_is_narrower ? std::optional(value) : std::nullopt;
}

std::vector<Request> from_variables(const VendorInfo& vendor, const Facts& facts) {
  std::vector<Request> requests;
  for (const std::string_view name :
       {vendor.devices_variable, vendor.modules_variable, vendor.pci_variable}) {
    const auto redirected =
        name == vendor.devices_variable ? value_from_gpus_flag(vendor, facts) : std::nullopt;
    const std::string value = name.empty() ? "" : redirected.value_or(facts.container.env.value(name));
    // A device plugin that asks by mounts leaves their directory in the variable.
    if (split(value, ",\"'").empty() || value == vendor.request_mount_directory) continue;
    requests.emplace_back(parse_request(vendor, std::string(name), value)).may_be_count =
        redirected.has_value();
  }
  return requests;
}

// Many images set `all`, so the first variable that says anything else decides.
std::optional<Request> deciding_variable(const std::vector<Request>& variables) {
  for (const Request& request : variables) {
    if (request.kind != Request::Kind::all) return request;
  }
  return variables.empty() ? std::nullopt : std::optional(variables.front());
}

std::optional<Request> default_request(const VendorInfo& vendor, const VendorSettings& settings,
                                       const Route& route) {
  if (route.default_request == Route::Default::nothing) return std::nullopt;
  const std::string text = route.default_request == Route::Default::all ? "all" : settings.default_request;
  Request request = parse_request(vendor, fmt::format("{}.default_request", vendor.name), text);
  if (route.default_request == Route::Default::all) request.source = "all devices";
  request.is_default = true;
  return request;
}

}  // namespace

bool is_administrator(const Container& container, const Route& route) {
  return route.knows != Route::Knows::spec || container.is_hosts_administrator();
}

Requests read_requests(const VendorInfo& vendor, const Facts& facts, const Route& route) {
  const Container& container = facts.container;
  const VendorSettings& settings = facts.file.settings.vendors.at(vendor.name);
  const bool trusts_variables = settings.unprivileged_variables || is_administrator(container, route);
  Requests requests{.variables = from_variables(vendor, facts)};
  for (const std::string_view name : vendor.switch_variables) {
    if (const auto value = container.env.find(name); value && trusts_variables)
      requests.switches.add(name, *value);
  }

  auto request =
      settings.volume_mount_requests ? from_mounts(vendor, container, requests.switches) : std::nullopt;
  if (!request) {
    request = from_swarm(vendor, settings, container.env);
    if (!request) request = deciding_variable(requests.variables);
    if (request && !trusts_variables && request->kind != Request::Kind::nothing) {
      requests.problems.push_back(
          Problem::warning("{} is ignored: the container lacks CAP_SYS_ADMIN, and the setting "
                           "{}.unprivileged_variables is false",
                           request->origin, vendor.name));
      return requests;
    }
  }
  if (!request && !container.env.find(vendor.devices_variable))
    request = default_request(vendor, settings, route);

  const Request::Kind kind = request ? request->kind : Request::Kind::nothing;
  const bool asks_for_something =
      kind != Request::Kind::nothing && (kind != Request::Kind::driver_only || vendor.driver_comes_from_host);
  if (asks_for_something) requests.deciding = request;
  return requests;
}

}  // namespace accel
