#include "plan/choose/rules.hpp"

namespace accel {
namespace {

const Switch* last_for(const SwitchInfo& info, const std::vector<Switch>& switches) {
  const auto found = std::find_if(switches.rbegin(), switches.rend(),
                                  [&](const Switch& each) { return each.info->name == info.name; });
  return found == switches.rend() ? nullptr : &*found;
}

// In a pod, only the device plugin may turn a switch on.
void warn_of_pods_switch(const Switch& wished, const Switch* plugins, const Allocation& allocation,
                         Grant& grant) {
  const std::string allowed = plugins == nullptr ? "" : plugins->value;
  if (allocation.enforcement == Allocation::Enforcement::off || !wished.is_on() || wished.value == allowed)
    return;
  grant.problems.push_back(allocation.why_enforced.with_prefix(
      fmt::format("{} {} ignored, because it is not part of the container's allocation: ", wished.source,
                  allocation.is_enforced() ? "is" : "would be")));
  if (allocation.is_enforced())
    grant.variables.push_back({std::string(wished.info->variable), allowed, allocation.origin, true});
}

void add_extra(const Facts& facts, const VendorFacts& vendor, const Switch& asked, bool is_from_plugin,
               Grant& grant) {
  const SwitchInfo& info = *asked.info;
  const Strings& permissions = vendor.settings.extras;
  if (!contains(permissions, info.permission)) {
    if (!is_from_plugin) {
      grant.problems.push_back(Problem::warning("{} is ignored: the setting {}.extras lacks \"{}\"",
                                                asked.source, vendor.info->name, info.permission));
    }
    return;
  }
  if (info.form == SwitchInfo::Form::enabled && asked.words != Strings{"enabled"}) {
    return grant.problems.push_back(
        Problem::warning("{} is ignored: the value must be `enabled` or `disabled`", asked.source));
  }
  if (info.form == SwitchInfo::Form::all && asked.words != Strings{"all"})
    throw Error("{}: the only value is `all`", asked.source);
  if (info.needs_administrator && facts.asker.who == Asker::Who::image && !asked.is_typed) {
    throw Error("{} needs a {}container with CAP_SYS_ADMIN", asked.source,
                facts.container.pod ? "privileged " : "");
  }
  grant.extras.push_back({info.name, asked.words, asked.source,
                          contains(permissions, info.permission_to_create), is_from_plugin});
}

}  // namespace

void choose_extras(const Facts& facts, const VendorFacts& vendor, Grant& grant) {
  const Allocation& allocation = vendor.allocation;
  for (const SwitchInfo& info : vendor.info->switches) {
    const Switch* plugins = last_for(info, allocation.switches);
    if (const Switch* wished = last_for(info, facts.wishes.of(*vendor.info).switches))
      warn_of_pods_switch(*wished, plugins, allocation, grant);
    const Switch* own = allocation.is_enforced() ? nullptr : last_for(info, vendor.admitted.switches);
    const Switch* asked = own == nullptr ? plugins : own;
    if (asked != nullptr && asked->is_on())
      add_extra(facts, vendor, *asked, plugins != nullptr && plugins->value == asked->value, grant);
  }
}

}  // namespace accel
