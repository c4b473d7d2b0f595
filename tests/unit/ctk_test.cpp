#include <gmock/gmock.h>
#include <sys/resource.h>

#include "app/vendors.hpp"
#include "ctk/doctor/checks.hpp"
#include "ctk/output/plan.hpp"
#include "ctk/output/wording.hpp"
#include "ctk/snapshot/anonymizer.hpp"
#include "oci/json.hpp"

namespace accel::ctk {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(FoldNumbered, FoldsOnlyWhatARangeCanSay) {
  EXPECT_EQ(fold_numbered({"a2", "b", "a0", "a1", "a5", "c7"}), (Strings{"a[0-2,5]", "b", "c7"}));
  EXPECT_EQ(fold_numbered({"a", "a1", "a2"}), (Strings{"a", "a[1-2]"}));
  EXPECT_EQ(fold_numbered({"p01", "p02"}), (Strings{"p01", "p02"}));
  EXPECT_EQ(fold_numbered({"x99999999999999999999999"}), Strings{"x99999999999999999999999"});
}

TEST(Abridged, CountsWhatItLeavesOut) {
  EXPECT_EQ(abridged({"alpha", "beta"}, 10), "alpha beta");
  EXPECT_EQ(abridged({"alpha", "beta", "gamma", "delta"}, 17), "alpha and 3 more");
  EXPECT_EQ(abridged({"alpha", "beta"}, 1), "alpha and 1 more");
}

TEST(Anonymizer, GivesEachIdOneStandInHoweverItIsSpelt) {
  Anonymizer anonymize;
  const std::string first = anonymize("GPU-6513270e-269e-0d37-f2a7-4de452e6b438");
  EXPECT_EQ(first, "GPU-00000001-0000-4000-8000-000000000000");
  EXPECT_EQ(anonymize("GPU-6513270E-269E-0D37-F2A7-4DE452E6B438"), first);
  EXPECT_EQ(anonymize("b0:fd:0b:01:02:03 /net/enxb0fd0b010203"), "02:00:00:00:00:02 /net/enx020000000002");
  EXPECT_EQ(anonymize("unique_id 77\nhive_id 77\n"),
            "unique_id 11529215046068469763\nhive_id 11529215046068469763\n");
}

TEST(Anonymizer, KeepsWhatIdentifiesNothing) {
  const std::string text = "0000:4d:00.0 580.95.05 unique_id 0 GPU-?";
  EXPECT_EQ(Anonymizer()(text), text);
}

// One entry of every kind, each with a reason of its own.
Plan whole_plan() {
  Plan plan;
  plan.nodes = {{.path = "/dev/kfd", .reason = "why-node"}};
  plan.mounts = {{"/from", "/to", false, "why-mount"}};
  plan.process = {.variables{{"NAME", "two\nlines\033[2J", "why-variable"}},
                  .capabilities{{"CAP_SYS_NICE", "why-capability"}},
                  .groups{{109, "why-group"}},
                  .memlock{{RLIM_INFINITY, "why-memlock"}}};
  plan.syscalls = {{"mbind", "why-call"}};
  plan.shm_bytes = {1024, "why-shm"};
  plan.steps = {.directory = "/usr/.accel",
                .drivers{{.vendor = "amd", .files{{.source = "/lib/liba.so", .reason = "why-library"}}}},
                .files{{"/etc/file", "text", "why-file"}},
                .device_links{{"/dev/link", "kfd", "why-link"}},
                .ports{{"eth1", true, "why-port"}}};
  plan.problems = {{.what = "why-warning"}};
  return plan;
}

TEST(Explain, EveryFormShowsEveryPartOfAPlan) {
  const Plan plan = whole_plan();
  for (const std::string& text : {plan_text(plan, false), plan_text(plan, true), plan_json(plan)}) {
    for (const std::string& part :
         split("node mount variable capability group memlock call shm library file link port warning", " ")) {
      EXPECT_THAT(text, HasSubstr("why-" + part));
    }
    EXPECT_THAT(text, Not(HasSubstr("\033[2J")));
  }
}

TEST(Explain, NoLimitIsSaidPlainly) {
  EXPECT_THAT(plan_text(whole_plan(), false), HasSubstr("memlock unlimited"));
  EXPECT_EQ(at(parse_json(plan_json(whole_plan()), "the plan"), "memlock/bytes").dump(), "-1");
}

// Only a machine that grants CAP_SYS_RESOURCE could show the higher limits end to end.
TEST(Doctor, WarnsOfMemlockOnlyWhenItIsSmall) {
  HostFacts host{.surveys{{.vendor = &vendor_named("amd"), .inventory{.state = Inventory::State::ready}}}};
  for (const auto& [ceiling, status] : std::vector<std::pair<std::uint64_t, Severity>>{
           {8U << 20U, Severity::warning}, {1U << 30U, Severity::note}, {RLIM_INFINITY, Severity::note}}) {
    host.memlock_ceiling = ceiling;
    EXPECT_EQ(check_memlock(host).at(0).severity, status) << ceiling;
  }
}

}  // namespace
}  // namespace accel::ctk
