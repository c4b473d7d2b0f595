#include "plan/choose/neutral.hpp"
#include "plan/choose/rules.hpp"

namespace accel {
namespace {

// A default in the settings reaches containers that want no device, so it must never stop one.
bool only_settings_ask(const Facts& facts, const VendorFacts& vendor) {
  return facts.route.default_request == Route::Default::from_settings && vendor.admitted.request &&
         vendor.admitted.request->is_default && vendor.allocation.empty();
}

Grant passed_only(const Facts& facts, const VendorFacts& vendor) {
  Grant grant;
  note_passed_devices(vendor, grant);
  choose_memory_limits(facts, vendor, grant);
  return grant;
}

Grant grant_for(const Facts& facts, const VendorFacts& vendor) try {
  if (!vendor.is_requested_or_allocated()) return passed_only(facts, vendor);
  facts.file.require_valid();
  if (!vendor.settings.refusal.empty())
    throw Error("the setting {}.refusal says: {}", vendor.info->name, printable(vendor.settings.refusal));
  Grant grant = choose_devices(facts, vendor);
  note_passed_devices(vendor, grant);
  choose_memory_limits(facts, vendor, grant);
  grant.may_fail = only_settings_ask(facts, vendor);
  if (!grant.gives_driver) return grant;

  const VendorWishes& wishes = facts.wishes.of(*vendor.info);
  choose_extras(facts, vendor, grant);
  grant.driver_capabilities = choose_driver_capabilities(facts, vendor, grant.problems);
  grant.requirements = wishes.requirements;
  const Strings named = wishes.driver_capabilities.value_or(Strings{});
  const auto needs_compute = [](const std::string& word) {
    return contains(Strings{"compute", "all"}, word);
  };
  grant.must_compute =
      grant.holds_devices && !grant.may_fail && facts.route.is_for_container &&
      (named.empty() || has(named, needs_compute)) &&
      (!vendor.info->driver_comes_from_host || contains(grant.driver_capabilities, "compute"));
  return grant;
} catch (const Error& refusal) {
  if (!only_settings_ask(facts, vendor)) throw;
  return {.problems{refusal.as_warning()}};
}

// Of the vendors that are alternatives, the first that can serve the request does.
std::vector<Grant> grants_for(const Facts& facts) {
  std::vector<Grant> grants;
  Problems refusals;
  bool is_served = false;
  bool may_wait = false;
  for (const VendorFacts& vendor : facts.vendors) {
    const bool is_alternative =
        vendor.admitted.request && vendor.admitted.request->is_alternative && vendor.allocation.empty();
    try {
      grants.push_back(is_alternative && is_served ? passed_only(facts, vendor) : grant_for(facts, vendor));
      is_served |= is_alternative && !grants.back().given.empty();
    } catch (const Error& refusal) {
      if (!is_alternative) throw;
      may_wait |= dynamic_cast<const Unavailable*>(&refusal) != nullptr;
      refusals.push_back(refusal.problem());
      grants.emplace_back();
    }
  }
  if (is_served || refusals.empty()) return grants;
  Problem all = refusals.front();
  for (std::size_t i = 1; i < refusals.size(); ++i) all.what += "; " + refusals[i].what;
  if (may_wait) throw Unavailable(all);
  throw Error(all);
}

// A privileged container can use every device without asking, but a limit is set only on those that it asks
// for.
void require_devices_to_limit(const Facts& facts) {
  if (!facts.container.is_privileged || facts.wishes.any_devices ||
      has(facts.vendors, std::mem_fn(&VendorFacts::is_involved)))
    return;
  for (const VendorFacts& vendor : facts.vendors) {
    if (!asks_for_memory(facts, vendor)) continue;
    throw Error("a privileged container that asks for no device cannot have a limit on device memory")
        .with_remedy("ask for its devices, as with {}=free:1", kNeutralVariable);
  }
}

}  // namespace

Decision choose(const Facts& facts) {
  Decision decision;
  if (const auto& redirect = facts.redirect) {
    decision.variables.push_back({std::string(redirect->from->devices_variable), "void",
                                  fmt::format("--gpus means {} here", redirect->to->title), true});
  }
  require_clear_neutral(facts);
  require_devices_to_limit(facts);
  decision.grants = grants_for(facts);
  for (std::size_t i = 0; i < facts.vendors.size(); ++i) {
    append(decision.problems, facts.vendors[i].admitted.problems);
    for (const Grant::Given& given : decision.grants[i].given) decision.devices.push_back(given.device);
  }
  tell_of_vendors(facts, decision);
  if (decision.devices.empty() || !facts.route.is_for_container) return decision;

  if (!facts.wishes.mistakes.empty()) throw Error(facts.wishes.mistakes.front());
  choose_adapters(facts, decision);
  choose_shared_memory(facts, decision);
  choose_cpus(facts, decision);
  return decision;
}

}  // namespace accel
