#include "plan/choose/rules.hpp"

namespace accel {
namespace {

// The granted modules that a list names, in its order. `is_subset` ends up false if it names any other.
Strings named_modules(const Request& list, const Strings& granted, bool& is_subset) {
  Strings named;
  for (const DeviceName& name : list.names) {
    std::uint64_t found = 0;
    for (const std::string& module : granted) {
      const auto number = parse_number(module);
      if (name.kind != DeviceName::Kind::numbers || number < name.first || number > name.last) continue;
      ++found;
      if (!contains(named, module)) named.push_back(module);
    }
    is_subset &= found > 0 && found - 1 == name.last - name.first;
  }
  return named;
}

}  // namespace

// Frameworks give rank r the r-th module of this list, and assume modules 0 to 7 without it.
void choose_module_list(const Facts& facts, const VendorFacts& vendor, bool is_overruled, Grant& grant) {
  const std::string name(vendor.info->modules_variable);
  Strings modules;
  for (const Grant::Given& given : grant.given) modules.push_back(given.device.module_id);
  if (name.empty() || modules.empty() || contains(modules, "")) return;
  std::sort(modules.begin(), modules.end(),
            [](const std::string& a, const std::string& b) { return parse_number(a) < parse_number(b); });
  // A task with a card of its own has a list of one, which is too short for any rank but the first.
  if (modules.size() == 1 && facts.asker.ranks.share_node) {
    grant.variables.push_back({.name = std::string(vendor.info->own_module_variable),
                               .value = modules.front(),
                               .reason = "the module of this rank's one card",
                               .is_default = true});
  }
  // Ids are slots, so a host with a dead card, or half of a server, lacks some.
  const bool is_assumed =
      modules.size() == vendor.inventory.devices.size() && parse_number(modules.back()) < modules.size();
  if (is_assumed && !facts.wishes.names.contains(name)) return;

  bool is_typed_so = false;
  for (const Request& list : facts.wishes.of(*vendor.info).devices) {
    if (!list.names_modules || list.kind != Request::Kind::listed) continue;
    bool is_subset = true;
    const Strings named = named_modules(list, modules, is_subset);
    if (!is_subset && !is_overruled) {
      throw Error("{} names a module that the container does not get: {} gives it modules {}", list.source,
                  grant.reason, join(modules, ","))
          .with_remedy("unset one of the two");
    }
    if (is_subset) modules = named;
    is_typed_so = list.source == name + "=" + join(modules, ",");
  }
  grant.variables.push_back({name, join(modules, ","), "the modules of the granted cards", is_typed_so});
}

}  // namespace accel
