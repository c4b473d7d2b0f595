#include "app/plan_for.hpp"

#include "app/gather.hpp"
#include "app/spec_hooks.hpp"
#include "host/container.hpp"
#include "plan/choose/choose.hpp"
#include "plan/choose/kubernetes.hpp"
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

Plan plan_for(const Start& start, const SettingsFile& settings, Bookkeeper& books,
              const Vendors& considered) try {
  if (start.container.pod && start.container.pod->is_sandbox) return {};
  Gatherer gatherer(considered);
  const Facts facts = gatherer.gather_facts(start, settings, books);
  if (start.route.changes_host) remember_scheduled_vendors(facts);
  const Decision decision = choose(facts);
  books.reserve(facts, decision);
  Plan plan = make_plan(facts, decision, gatherer.gather_needs(facts, decision));
  require_current_cdi(start, plan);
  leave_nodes_to_volumes(start.container, plan.nodes);
  books.note_plan(facts, decision, plan);
  return plan;
} catch (const Error& refusal) {
  if (start.route.changes_host) books.note_refusal(refusal);
  throw;
}

Plan plan_for(const Start& start, const SettingsFile& settings) {
  Bookkeeper none;
  return plan_for(start, settings, none);
}

HostPlan plan_for_host(const Vendor& vendor, const SettingsFile& settings, const Wishes& wishes) {
  const Vendors considered{vendor};
  Gatherer gatherer(considered);
  Bookkeeper none;
  const Start start{.route = kCdiFileRoute, .wishes = wishes, .asker{.who = Asker::Who::administrator}};
  const Facts facts = gatherer.gather_facts(start, settings, none);
  const Decision decision = choose(facts);
  const std::vector<Needs> needs = gatherer.gather_needs(facts, decision);
  return {make_plan(facts, decision, needs), needs.empty() ? Problems{} : needs.front().problems};
}

}  // namespace accel
