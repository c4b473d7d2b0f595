#include "app/plan_for.hpp"

#include "app/gather.hpp"
#include "app/spec_hooks.hpp"
#include "host/container.hpp"
#include "host/settings/file.hpp"
#include "plan/choose/choose.hpp"
#include "plan/choose/kubernetes.hpp"
#include "plan/make_plan.hpp"
#include "plan/request.hpp"
#include "records/store.hpp"
#include "sys/process_id.hpp"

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
  Facts facts = gatherer.gather_facts(start, settings);
  const auto must_reserve = [&](const VendorFacts& vendor) {
    return vendor.asks_for_free() || (vendor.is_involved() && asks_for_memory(facts, vendor));
  };
  if (!start.route.can_reserve && has(facts.vendors, must_reserve)) return {.is_left_to_hook = true};
  if (start.route.changes_host) remember_scheduled_vendors(facts);
  const Decision decision = books.choose_and_hold(facts);
  Plan plan = make_plan(facts, decision, gatherer.gather_needs(facts, decision));
  require_current_cdi(start, plan);
  leave_nodes_to_volumes(start.container, plan.nodes);
  append(plan.problems, books.note_plan(facts, decision, plan));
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
  const Start start{.route = kCdiFileRoute, .wishes = wishes, .asker{.who = Asker::Who::administrator}};
  const Facts facts = gatherer.gather_facts(start, settings);
  const Decision decision = choose(facts);
  const std::vector<Needs> needs = gatherer.gather_needs(facts, decision);
  return {make_plan(facts, decision, needs), needs.empty() ? Problems{} : needs.front().problems};
}

void require_available(const Environment& variables, bool is_own_engine) {
  const SettingsFile file = load_settings(vendors());
  Start start{.route = kExplainRoute,
              .wishes = read_wishes({variables, variables}, file.settings, infos_of())};
  if (is_own_engine) start.asker.user = own_user();
  Facts facts = Gatherer(vendors()).gather_facts(start, file);
  facts.host.is_rootless &= is_own_engine;
  Bookkeeper().choose_and_hold(facts);
}

}  // namespace accel
