#include "host/schedulers/slurm.hpp"

#include <gmock/gmock.h>

#include "app/vendors.hpp"
#include "plan/choose/caller.hpp"
#include "plan/choose/slurm.hpp"

namespace accel {
namespace {

using Files = std::vector<Strings>;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(GresConf, ListsTheFilesOfOneHostInSlurmsOrder) {
  struct Case {
    const char* name;
    const char* text;
    Files want;
  };
  const std::vector<Case> cases{
      {"ranges and lists",
       "Name=gpu File=/dev/n[2-3,0],/dev/n1",
       {{"/dev/n2"}, {"/dev/n3"}, {"/dev/n0"}, {"/dev/n1"}}},
      {"case, quotes, tabs and CRLF", "name=GPU\ttype=h100 FILE=\"/dev/n0\"\r\n", {{"/dev/n0"}}},
      {"comments", "#Name=gpu File=/dev/n0\nName=gpu File=/dev/n1 # File=/dev/n2", {{"/dev/n1"}}},
      {"a continued line", "Name=gpu \\\r\n  File=/dev/n0", {{"/dev/n0"}}},
      {"other hosts",
       "NodeName=a[1-9] Name=gpu File=/dev/x\nNodeName=b,a[01-09] Name=gpu File=/dev/y",
       {{"/dev/y"}}},
      {"other resources", "Name=mps Count=100 File=/dev/n0", {}},
      {"several files for one",
       "Name=gpu MultipleFiles=/dev/n0,/dev/c[1-2]",
       {{"/dev/n0", "/dev/c1", "/dev/c2"}}},
      {"detection", "AutoDetect=nvml", {}},
      {"a range that is none", "Name=gpu File=/dev/n[3-1],/dev/n[x]", {}}};
  for (const auto& c : cases) EXPECT_EQ(parse_gres_files(c.text, "a07"), c.want) << c.name;
}

TEST(GresConf, AutoDetectWithNvmlCountsInPciOrder) {
  EXPECT_EQ(parse_gres_autodetect("NodeName=a[1-9] AutoDetect=off\nautodetect=NVML", "a7"), "off");
  EXPECT_EQ(parse_gres_autodetect("NodeName=a[1-9] AutoDetect=off\nautodetect=NVML", "b"), "nvml");
  const auto granted = [](const std::string& autodetect, const Files& listed) {
    Inventory inventory{.devices{{.index = "0", .nodes{{"/dev/n1", {195, 1}}}},
                                 {.index = "1", .nodes{{"/dev/n0", {195, 0}}}}}};
    withhold_other_jobs_devices(vendor_named("nvidia"), {true, {"0"}, {}, true, autodetect, listed},
                                inventory);
    return inventory.devices[inventory.devices[0].withheld ? 1 : 0].nodes[0].path;
  };
  EXPECT_EQ(granted("nvml", {}), "/dev/n1");
  EXPECT_EQ(granted("nvml", {{"/dev/n0"}, {"/dev/n1"}}), "/dev/n1");
  EXPECT_EQ(granted("nvidia", {}), "/dev/n0");
}

TEST(SlurmIndices, AreCountedAmongTheJobsDevices) {
  const auto renumbered = [](const std::string& value) {
    const SlurmJob job = read_slurm_job(
        {{"SLURM_JOB_ID=1", "SLURM_STEP_GPUS=2,9,10", "CUDA_VISIBLE_DEVICES=" + value}}, infos_of());
    const std::vector<Variable> variables = indices_among_granted(job, vendor_named("nvidia"));
    return variables.empty() ? std::nullopt : std::optional(variables.front().value);
  };
  EXPECT_EQ(renumbered("2,9,10"), "0,1,2");
  EXPECT_EQ(renumbered("10,2"), "2,0");
  EXPECT_EQ(renumbered("GPU-6513270e"), std::nullopt);
  EXPECT_EQ(renumbered(""), std::nullopt);
}

Device device(const std::string& index, Access access) {
  return {
      .index = index, .is_slice = contains(index, ':'), .nodes{{.path = "/dev/" + index, .access = access}}};
}

TEST(Caller, CountsItsOwnDevicesFirstAndKeepsSlicesWithTheirGpu) {
  Inventory inventory{.devices{device("0", Access::denied_by_cgroup), device("1", Access::allowed),
                               device("1:0", Access::denied_by_cgroup), device("1:1", Access::allowed)}};
  Problems warnings;
  withhold_from_caller({.indices_skip_denied = true}, {}, inventory, warnings);
  Strings seen;
  for (const Device& d : inventory.devices) {
    seen.push_back(d.nodes.front().path + " is " + d.index + (!d.withheld ? "" : ", withheld"));
  }
  EXPECT_THAT(seen, ElementsAre("/dev/1 is 0", "/dev/1:1 is 0:1", "/dev/0 is 1, withheld",
                                "/dev/1:0 is 0:0, withheld"));
  EXPECT_THAT(texts_of(warnings), ElementsAre());
}

TEST(GresConf, BracketsThatMultiplyAreRefused) {
  EXPECT_THAT([] { parse_gres_files("Name=gpu File=/a[0-4294967295][x]", "node"); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("the limit is 4 MiB")));
}

TEST(Caller, IsToldOfDevicesThatItsGroupsCannotOpen) {
  Inventory inventory{.devices{device("0", Access::denied_by_mode), device("1", Access::allowed)}};
  Problems warnings;
  withhold_from_caller({.title = "AMD"}, {}, inventory, warnings);
  EXPECT_THAT(texts_of(warnings), ElementsAre(HasSubstr("you may not open 1 of the AMD devices")));
  EXPECT_FALSE(inventory.devices[1].withheld);
}

}  // namespace
}  // namespace accel
