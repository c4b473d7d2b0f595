#include "plan/request.hpp"

#include "model/refusal.hpp"
#include "plan/selector.hpp"

namespace accel {
namespace {

Selector::Kind kind_of(const Vendor& vendor, std::string_view text) {
  return parse_selector(text, vendor.cdi_kind).kind;
}

// Only whoever may mount host paths can mount /dev/null, which is why clusters trust this over a variable.
std::optional<Request> from_mounts(const Vendor& vendor, const Container& container, Environment& switches) {
  const std::string directory = std::string(vendor.request_mount_directory) + "/";
  Strings ids;
  Strings channels;
  for (const Volume& volume : container.volumes) {
    if (volume.source != "/dev/null" || !volume.destination.starts_with(directory)) continue;
    const std::string name = volume.destination.substr(directory.size());
    const std::string cdi_name = "cdi/" + std::string(vendor.cdi_kind);
    if (name.starts_with("imex/")) {
      channels.push_back(file_name(name));
    } else if (name.starts_with(cdi_name) && name.size() > cdi_name.size()) {
      ids.push_back(name.substr(cdi_name.size() + 1));
    } else {
      ids.push_back(name);
    }
  }
  if (!channels.empty()) switches.add(vendor.request_mount_switch, join(channels, ","));
  if (ids.empty()) return std::nullopt;
  return Request{.source = directory + "*", .text = join(ids, ",")};
}

std::optional<Request> from_swarm(const Vendor& vendor, const VendorSettings& settings,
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
  std::optional<Request> request;
  for (const std::string& name : names) {
    const auto value = env.find(name);
    if (value && request) request->text += "," + *value;
    if (value && !request) request = Request{.source = excerpt(name), .text = *value};
  }
  return request;
}

// Images bake in `all`, so the first variable that says anything else decides.
std::optional<Request> from_variables(const Vendor& vendor, const Environment& env) {
  std::optional<Request> everything;
  for (const std::string_view name :
       {vendor.devices_variable, vendor.modules_variable, vendor.pci_variable}) {
    const auto value = name.empty() ? std::nullopt : env.find(name);
    if (!value || split(*value, ",\"'").empty()) continue;
    // NVIDIA's device plugin leaves this in the variable when it asks by mounts.
    if (*value == vendor.request_mount_directory) continue;
    const Request request{
        .source = std::string(name), .text = *value, .names_modules = name == vendor.modules_variable};
    if (kind_of(vendor, *value) != Selector::Kind::all) return request;
    if (!everything) everything = request;
  }
  return everything;
}

}  // namespace

std::optional<Request> read_request(const Vendor& vendor, const VendorSettings& settings,
                                    const Container& container, Strings& warnings) {
  const bool trusts_variables = settings.unprivileged_variables || container.is_administrator();
  Environment switches;
  for (const std::string_view name : vendor.switch_variables) {
    if (const auto value = container.env.find(name); value && trusts_variables) switches.add(name, *value);
  }

  auto request = settings.volume_mount_requests ? from_mounts(vendor, container, switches) : std::nullopt;
  if (!request) {
    request = from_swarm(vendor, settings, container.env);
    if (!request) request = from_variables(vendor, container.env);
    if (request && !trusts_variables && kind_of(vendor, request->text) != Selector::Kind::nothing) {
      warnings.push_back(
          fmt::format("{} is ignored: the container lacks CAP_SYS_ADMIN, and the setting "
                      "{}.unprivileged_variables is false",
                      request->source, vendor.name));
      return std::nullopt;
    }
  }
  if (!request && !container.env.find(vendor.devices_variable)) {
    request = Request{.source = fmt::format("{}.default_request", vendor.name),
                      .text = settings.default_request,
                      .is_default = true};
  }

  const Selector::Kind kind = request ? kind_of(vendor, request->text) : Selector::Kind::nothing;
  if (kind == Selector::Kind::nothing) return std::nullopt;
  if (kind == Selector::Kind::none && !vendor.driver_comes_from_host) return std::nullopt;
  request->switches = switches;
  return request;
}

Strings read_driver_capabilities(const Vendor& vendor, const VendorSettings& settings, const Environment& env,
                                 Strings& warnings) {
  const Strings& allowed = settings.allowed_driver_capabilities;
  Strings words = split(lower(env.value(vendor.capabilities_variable)), ", \"'");
  std::sort(words.begin(), words.end());
  words.erase(std::unique(words.begin(), words.end()), words.end());
  if (contains(words, "all")) return allowed;

  // NVIDIA's runtime brings everything whatever the variable says, and jobs have come to rely on that.
  Strings wanted = words.empty() || vendor.driver_comes_from_host ? settings.driver_capabilities : Strings{};
  Strings unknown;
  for (const std::string& word : words) {
    if (contains(vendor.driver_capabilities, word)) {
      wanted.push_back(word);
      if (contains(allowed, word)) continue;
      warnings.push_back(fmt::format("{}: {} is withheld by the setting {}.allowed_driver_capabilities",
                                     vendor.capabilities_variable, word, vendor.name));
    } else if (word != "none") {
      unknown.push_back(word);
    }
  }
  if (!unknown.empty()) {
    const std::string message =
        fmt::format("{}: unknown capability {}; use all, none or any of {}", vendor.capabilities_variable,
                    excerpt(join(unknown, ",")), fmt::join(vendor.driver_capabilities, ", "));
    if (!vendor.driver_comes_from_host) throw Refusal("{}", message);
    warnings.push_back(message);
  }
  Strings granted = allowed;
  std::erase_if(granted, [&](const std::string& word) { return !contains(wanted, word); });
  return granted;
}

}  // namespace accel
