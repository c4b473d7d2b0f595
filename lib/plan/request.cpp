#include "plan/request.hpp"

#include "plan/request_grammar.hpp"

namespace accel {
namespace {

std::string source_of(std::string_view name, std::string_view value) {
  return fmt::format("{}={}", name, excerpt(value));
}

// An env file leaves blanks and quotes in a value.
Strings words_in(std::string_view value) { return split(value, ", \t\r\"'"); }

std::string bare_value(const Environment& variables, std::string_view name) {
  return join(split(variables.value(name), "\"'"), "");
}

Switch make_switch(const SwitchInfo& info, std::string_view origin, const std::string& value) {
  return {&info, value, words_in(lower(value)), source_of(origin, value)};
}

Strings capability_words(std::string_view value) {
  const Strings words = words_in(lower(value));
  const std::set<std::string> each_once(words.begin(), words.end());
  return {each_once.begin(), each_once.end()};
}

// A container or a device plugin can also ask by mounting /dev/null on DIRECTORY/ID.
Strings ids_mounted_in(const VendorInfo& vendor, const Strings& mount_points) {
  const std::string directory = std::string(vendor.request_mount_directory) + "/";
  const std::string cdi_directory = fmt::format("cdi/{}/", vendor.cdi_kind);
  Strings ids;
  for (const std::string& path : mount_points) {
    const auto is_switch = [&](const SwitchInfo& info) { return parent_path(path) == info.mount_directory; };
    if (directory == "/" || !path.starts_with(directory) || has(vendor.switches, is_switch)) continue;
    const std::string name = path.substr(directory.size());
    ids.push_back(name.starts_with(cdi_directory) ? name.substr(cdi_directory.size()) : name);
  }
  return ids;
}

// Mounts come after the variables, and so outrank them.
std::vector<Switch> read_switches(const VendorInfo& vendor, const WishSources& sources,
                                  const Strings& mount_points) {
  std::vector<Switch> switches;
  for (const SwitchInfo& info : vendor.switches) {
    if (const auto value = sources.variables.find(info.variable)) {
      switches.push_back(make_switch(info, info.variable, *value));
      switches.back().is_typed = sources.typed.find(info.variable).has_value();
    }
    Strings values;
    for (const std::string& path : mount_points) {
      if (!info.mount_directory.empty() && parent_path(path) == info.mount_directory)
        values.push_back(file_name(path));
    }
    if (!values.empty())
      switches.emplace_back(make_switch(info, info.variable, join(values, ","))).is_by_mounts = true;
  }
  return switches;
}

std::vector<Request> read_device_variables(const VendorInfo& vendor, const WishSources& sources) {
  std::vector<Request> requests;
  for (const std::string_view name :
       {vendor.devices_variable, vendor.modules_variable, vendor.pci_variable}) {
    const std::string value = name.empty() ? "" : sources.variables.value(name);
    // A device plugin that asks by mounts leaves their directory in the variable.
    if (words_in(value).empty() || value == vendor.request_mount_directory) continue;
    requests.push_back(parse_request(vendor, std::string(name), value));
    requests.back().is_typed = sources.typed.find(name).has_value();
  }
  return requests;
}

// The administrator chooses a Swarm resource's name freely, so its ids also show whose it is.
std::optional<Request> read_swarm(const VendorInfo& vendor, const WishSources& sources,
                                  const Settings& settings) {
  const Environment& variables = sources.variables;
  Strings names = settings.vendors.at(vendor.name).swarm_resources;
  for (const std::string& entry : variables.entries) {
    if (!entry.starts_with("DOCKER_RESOURCE_")) continue;
    const std::string name = entry.substr(0, entry.find('='));
    const auto claims = [&](const auto& other) { return contains(other.second.swarm_resources, name); };
    const std::string ids = lower(entry.substr(std::min(name.size() + 1, entry.size())));
    if (has(settings.vendors, claims) || !starts_with_any(ids, vendor.swarm_id_prefixes)) continue;
    names.push_back(name);
    break;  // A task has one resource for each vendor.
  }
  std::erase_if(names, [&](const std::string& name) { return !variables.find(name); });
  if (names.empty()) return std::nullopt;
  Strings values;
  for (const std::string& name : names) values.push_back(variables.value(name));
  // An image can set one of the names to `all`, which must not add to what Swarm has assigned.
  const auto is_all = [&](const std::string& value) {
    return parse_request(vendor, "", value).kind == Request::Kind::all;
  };
  if (has(values, std::not_fn(is_all))) std::erase_if(values, is_all);
  Request request = parse_request(vendor, excerpt(names.front()), join(values, ","));
  request.is_typed = !has(names, [&](const std::string& name) { return !sources.typed.find(name); });
  return request;
}

Requirements read_requirements(const RequirementVariables& names, const Environment& variables) {
  if (names.prefix.empty()) return {};
  Requirements requirements{.wants_optional_files =
                                variables.value(names.optional_files).find(names.optional_files_word) !=
                                std::string::npos};
  if (parse_boolean(bare_value(variables, names.off)).value_or(false)) return requirements;
  for (const std::string& entry : variables.entries) {
    if (!entry.starts_with(names.prefix) || entry.starts_with(names.optional_files)) continue;
    if (const std::size_t equals = entry.find('='); equals != std::string::npos)
      requirements.terms[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  const Strings version = split(variables.value(names.version), ".");
  if (version.size() >= 2 && variables.value(names.main).empty()) {
    requirements.terms[std::string(names.version)] =
        fmt::format("{}{}.{}", names.version_term, version[0], version[1]);
  }
  return requirements;
}

// `unit` is for a variable whose values have none.
std::optional<MemoryWish> read_memory(const Environment& variables, std::string_view name,
                                      std::string_view unit = "") {
  constexpr std::uint64_t kLeastBytes = std::uint64_t{1}
                                        << 20U;  // Less is a number whose unit was forgotten.
  const std::string text(trim(bare_value(variables, name)));
  if (text.empty()) return std::nullopt;
  auto size = unit.empty() || parse_number(text) ? parse_size(text + std::string(unit)) : std::nullopt;
  if (size && (size->is_percentage ? size->amount == 0 || size->amount > 100 : size->amount < kLeastBytes))
    size.reset();
  return MemoryWish{size, source_of(name, text)};
}

VendorWishes read_vendor_wishes(const VendorInfo& vendor, const WishSources& sources,
                                const Settings& settings) {
  const Environment& variables = sources.variables;
  Strings mount_points;
  for (const Volume& volume : sources.volumes) {
    if (volume.source == "/dev/null") mount_points.push_back(volume.destination);
  }
  VendorWishes wishes{.devices = read_device_variables(vendor, sources),
                      .declines_default = variables.find(vendor.devices_variable).has_value(),
                      .swarm = read_swarm(vendor, sources, settings),
                      .switches = read_switches(vendor, sources, mount_points),
                      .requirements = read_requirements(vendor.requirements, variables),
                      .memory_limit = read_memory(variables, vendor.memory_limit_variable, "m"),
                      .memory_request = read_memory(variables, vendor.memory_request_variable, "m")};
  if (parse_number(trim(bare_value(variables, vendor.memory_request_variable))) == 0U)
    wishes.memory_request.reset();
  if (const Strings ids = ids_mounted_in(vendor, mount_points); !ids.empty())
    wishes.by_mounts =
        parse_request(vendor, fmt::format("{}/*", vendor.request_mount_directory), join(ids, ","));
  if (const auto value = variables.find(vendor.capabilities_variable))
    wishes.driver_capabilities = capability_words(*value);
  for (const std::string_view name : vendor.selection_variables) {
    if (const auto value = variables.find(name))
      wishes.selections.push_back({words_in(*value), source_of(name, *value)});
  }
  if (const auto value = variables.find(vendor.steering_variable)) wishes.steering = words_in(*value);
  return wishes;
}

// Empty if the variable has no value. One that `parse` rejects is noted as a mistake.
template <typename Parse>
auto read_value(const Environment& variables, std::string_view name, Parse parse, std::string_view allowed,
                Problems& mistakes) -> decltype(parse(std::string())) {
  const std::string text = bare_value(variables, name);
  if (text.empty()) return std::nullopt;
  const auto value = parse(text);
  if (!value)
    mistakes.push_back({Severity::error, fmt::format("{} is not {}", source_of(name, text), allowed)});
  return value;
}

// "nvidia.com/gpu=0,1,intel.com/gaudi=2": an item without a kind belongs to the kind before it.
std::optional<NeutralWish> read_neutral(const WishSources& sources, const VendorInfos& vendors) {
  const std::string value = bare_value(sources.variables, kNeutralVariable);
  if (words_in(value).empty()) return std::nullopt;
  NeutralWish wish{source_of(kNeutralVariable, value)};
  std::map<const VendorInfo*, std::string> texts;
  std::string* text = &wish.bare;
  for (const std::string& item : split(join(split(value, "="), "= "), ", \t\r\n")) {
    if (!item.ends_with('=') && !contains(item, '.')) {
      *text += item + " ";
      continue;
    }
    const std::string kind = lower(item.substr(0, item.find('=')));
    const auto vendor = std::find_if(vendors.begin(), vendors.end(),
                                     [&](const VendorInfo* v) { return v->cdi_kind == kind; });
    if (vendor != vendors.end() && item.ends_with('=')) {
      text = &texts[*vendor];
    } else if (canonical_pci_address(item)) {
      *text += item + " ";
    } else {
      Strings kinds;
      for (const VendorInfo* known : vendors) kinds.emplace_back(known->cdi_kind);
      wish.mistake =
          Problem::warning("{}: {} is not a kind of device with a name after it", wish.source, excerpt(kind))
              .with_remedy("write KIND=NAME, where KIND is one of {}", join(kinds, ", "));
    }
  }
  for (const auto& [vendor, names] : texts) {
    Request& request = wish.by_vendor[vendor->name] =
        parse_request(*vendor, std::string(kNeutralVariable), names);
    request.source = wish.source;
  }
  wish.is_typed = sources.typed.find(kNeutralVariable).has_value();
  return wish;
}

std::optional<bool> parse_local_or_none(std::string_view text) {
  const std::string word = lower(text);
  return word == "local" || word == "none" ? std::optional(word == "local") : std::nullopt;
}

}  // namespace

Wishes read_wishes(const WishSources& sources, const Settings& settings, const VendorInfos& vendors) {
  const Environment& variables = sources.variables;
  Wishes wishes{.path = variables.find("PATH"), .library_path = variables.value("LD_LIBRARY_PATH")};
  for (const std::string& entry : variables.entries) wishes.names.insert(entry.substr(0, entry.find('=')));
  for (const char* name : {"VK_DRIVER_FILES", "VK_ICD_FILENAMES", "__EGL_VENDOR_LIBRARY_FILENAMES"})
    append(wishes.icd_files, split(variables.value(name), ":"));
  for (const VendorInfo* vendor : vendors)
    wishes.vendors[vendor->name] = read_vendor_wishes(*vendor, sources, settings);

  const auto read = [&](std::string_view name, auto parse, std::string_view allowed) {
    return read_value(variables, name, parse, allowed, wishes.mistakes);
  };
  const auto source = [&](std::string_view name) { return source_of(name, bare_value(variables, name)); };
  wishes.any_devices = read_neutral(sources, vendors);
  wishes.device_memory = read_memory(variables, "ACCEL_DEVICE_MEMORY");
  if (const Strings words = words_in(variables.value("ACCEL_RDMA")); !words.empty())
    wishes.adapters = {words, source("ACCEL_RDMA")};
  if (const auto size = read("ACCEL_SHM_SIZE", parse_size, kSizeSpellings))
    wishes.shm_size = {*size, source("ACCEL_SHM_SIZE")};
  wishes.shm_huge_pages = read("ACCEL_SHM_HUGE_PAGES", parse_boolean, "yes or no");
  wishes.local_cpus = read("ACCEL_NUMA", parse_local_or_none, "local or none");
  wishes.is_monitor = read("ACCEL_MONITOR", parse_boolean, "yes or no");
  return wishes;
}

Wishes read_wishes(const CommandFlags& flags, const VendorInfo& vendor) {
  // Without a device, the command brings the driver alone.
  const std::string devices = flags.devices.empty() ? "none" : join(flags.devices, ",");
  VendorWishes wishes{.devices{parse_request(vendor, "--device", devices)}, .declines_default = true};
  if (!flags.driver_capabilities.empty())
    wishes.driver_capabilities = capability_words(join(flags.driver_capabilities, ","));
  for (const std::string& terms : flags.requirements) wishes.requirements.terms["--require=" + terms] = terms;
  for (const SwitchInfo& info : vendor.switches) {
    const auto values = flags.switches.find(info.name);
    if (values == flags.switches.end() || values->second.empty()) continue;
    wishes.switches.push_back(make_switch(info, fmt::format("--{}", info.name), join(values->second, ",")));
  }
  return {.vendors{{vendor.name, wishes}}};
}

PluginRequest read_plugin_request(const PluginAnswer& answer, const VendorInfo& vendor) {
  Strings items = ids_mounted_in(vendor, answer.mount_points);
  const std::string value = answer.variables.value(vendor.devices_variable);
  if (value != vendor.request_mount_directory) items.push_back(value);
  return {parse_request(vendor, "", join(items, ",")),
          read_switches(vendor, {answer.variables}, answer.mount_points)};
}

}  // namespace accel
