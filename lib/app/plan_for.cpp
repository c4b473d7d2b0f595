#include "app/plan_for.hpp"

#include "app/gather.hpp"
#include "app/spec_hooks.hpp"
#include "plan/kubernetes.hpp"
#include "plan/make_plan.hpp"
#include "records/store.hpp"

namespace accel {
namespace {

void remember_scheduled_vendors(const Facts& facts) {
  for (const VendorFacts& vendor : facts.vendors) {
    if (facts.kubelet && kubelet_schedules(*vendor.info, *facts.kubelet))
      write_scheduled_marker(vendor.info->name);
  }
}

}  // namespace

Plan plan_for(const Route& route, const Container& container, const SettingsFile& settings, Bookkeeper& books,
              const Vendors& considered) try {
  if (container.pod && container.pod->is_sandbox) return {};
  Gatherer gatherer(route, considered);
  Facts facts = gatherer.gather_facts(container, settings);
  if (route.changes_host) remember_scheduled_vendors(facts);
  const std::vector<Grant> grants = books.choose_and_reserve(facts, route);
  const std::vector<Needs> needs = gatherer.gather_needs(facts, grants);
  Plan plan = make_plan(facts, grants, needs, route);
  require_current_cdi(container, plan);
  books.note_plan(facts, grants, plan);
  return plan;
} catch (const Error& refusal) {
  if (route.changes_host) books.log_refusal(refusal);
  throw;
}

Plan plan_for(const Route& route, const Container& container, const SettingsFile& settings,
              const Vendors& considered) {
  Bookkeeper none;
  return plan_for(route, container, settings, none, considered);
}

}  // namespace accel
