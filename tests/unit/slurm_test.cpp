#include "host/schedulers/slurm.hpp"

#include <gmock/gmock.h>

#include "app/vendors.hpp"
#include "host/schedulers/slurm_node.hpp"
#include "plan/choose/caller.hpp"
#include "plan/choose/slurm.hpp"

namespace accel {
namespace {

using Files = std::vector<Strings>;
using testing::ElementsAre;
using testing::HasSubstr;

SlurmNode node_a07(const std::map<std::string, std::string>& files) {
  const auto read = [&](const std::string& name) {
    return files.contains(name) ? std::optional(files.at(name)) : std::nullopt;
  };
  return parse_slurm_node(read, "a07");
}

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
      {"blanks around the sign",
       "Name = gpu File =/dev/n0\nName=gpu File= /dev/n1",
       {{"/dev/n0"}, {"/dev/n1"}}},
      {"the plural, and blanks between quotes",
       "Name=gpu Files=\"/dev/n0, /dev/n1\"",
       {{"/dev/n0"}, {"/dev/n1"}}},
      {"a byte order mark", "\xef\xbb\xbfName=gpu File=/dev/n0", {{"/dev/n0"}}},
      {"a comment after a continuation", "Name=gpu \\ # one\n File=/dev/n0", {{"/dev/n0"}}},
      {"an escaped sign", "Name=gpu Type=a\\#b File=/dev/n0", {{"/dev/n0"}}},
      {"an included file", "Name=gpu File=/dev/n1\nINCLUDE more.conf\r\n", {{"/dev/n1"}, {"/dev/more"}}},
      {"other resources", "Name=mps Count=100 File=/dev/n0", {}},
      {"several files for one",
       "Name=gpu MultipleFiles=/dev/n0,/dev/c[1-2]",
       {{"/dev/n0", "/dev/c1", "/dev/c2"}}},
      {"detection", "AutoDetect=nvml", {}},
      {"a range that is none", "Name=gpu File=/dev/n[3-1],/dev/n[x]", {}}};
  for (const auto& c : cases) {
    const SlurmNode node = node_a07({{"gres.conf", c.text}, {"more.conf", "Name=gpu File=/dev/more"}});
    EXPECT_EQ(node.gpu_files, c.want) << c.name;
    EXPECT_EQ(node.why_unknown, "") << c.name;
  }
}

TEST(GresConf, SaysWhyItCannotBeRead) {
  const auto why = [](const char* text) { return node_a07({{"gres.conf", text}}).why_unknown; };
  EXPECT_THAT(why("Name=gpu File=/a[0-4294967295][x]"), HasSubstr("exceed 16 MiB"));
  EXPECT_THAT(why("Include gres.conf"), HasSubstr("form a loop"));
  EXPECT_THAT(why("Include gone.conf"), HasSubstr("includes gone.conf, which does not exist"));
}

TEST(SlurmConf, IsFollowedThroughIncludesToTheCgroupSetting) {
  const auto constrains = [](const char* plugins, const char* cgroup_conf) {
    return node_a07({{"slurm.conf", "ClusterName=Rig\nInclude %c.conf"},
                     {"rig.conf", plugins},
                     {"cgroup.conf", cgroup_conf}})
        .constrains_devices;
  };
  EXPECT_TRUE(constrains("TaskPlugin=task/affinity,task/cgroup", "constraindevices = YES"));
  EXPECT_FALSE(constrains("TaskPlugin=task/affinity", "ConstrainDevices=yes"));
  EXPECT_FALSE(constrains("TaskPlugin=task/cgroup", "#ConstrainDevices=yes"));
}

// The files go by another order than the indices do.
Inventory three_gpus() {
  return {.devices{{.index = "0", .nodes{{"/dev/n10"}}},
                   {.index = "1", .nodes{{"/dev/n2"}}},
                   {.index = "2", .nodes{{"/dev/n1"}}}}};
}

// The devices that the job keeps, or the refusal.
std::string kept_by(const SlurmJob& job) try {
  Inventory inventory = three_gpus();
  withhold_other_jobs_devices(vendor_named("nvidia"), job, inventory);
  Strings kept;
  for (const Device& gpu : inventory.devices) {
    if (!gpu.withheld) kept.push_back(gpu.nodes[0].path);
  }
  return join(kept, " ");
} catch (const Error& refusal) {
  return refusal.what();
}

std::string first_gpu(const std::string& slurm_conf, const std::string& gres_conf) {
  return kept_by({.exists = true,
                  .granted{"0"},
                  .node = node_a07({{"slurm.conf", slurm_conf}, {"gres.conf", gres_conf}})});
}

constexpr const char* kTwoTypes = "Name=gpu Type=a File=/dev/n[2,1]\nName=gpu Type=B File=/dev/n10\n";

TEST(SlurmOrder, TypesCountAsSlurmConfNamesThem) {
  EXPECT_EQ(first_gpu("NodeName=a[01-09] Gres=gpu:a:2,gpu:b:1", kTwoTypes), "/dev/n2");
  EXPECT_EQ(first_gpu("NodeName=a07 Gres=mps:100,gpu:b,gpu:a:2", kTwoTypes), "/dev/n10");
  EXPECT_EQ(first_gpu("NodeName=DEFAULT Gres=gpu:b:1(S:0),gpu:a:2\nNodeName=a07 CPUs=2", kTwoTypes),
            "/dev/n10");
  EXPECT_EQ(first_gpu("NodeName=a07 Gres=gpu:3", kTwoTypes), "/dev/n2");
}

TEST(SlurmOrder, AutoDetectOutranksBothFiles) {
  const std::string typed = "NodeName=a07 Gres=gpu:a:2,gpu:b:1";
  EXPECT_EQ(first_gpu("", "AutoDetect=NVML"), "/dev/n10");
  EXPECT_EQ(first_gpu("", "AutoDetect=nvml\nName=gpu File=/dev/n[1,2]"), "/dev/n2");
  EXPECT_EQ(first_gpu(typed, std::string("AutoDetect=nvidia\n") + kTwoTypes), "/dev/n1");
  EXPECT_EQ(first_gpu(typed, std::string("NodeName=a07 AutoDetect=off\nAutoDetect=nvidia\n") + kTwoTypes),
            "/dev/n2");
  EXPECT_EQ(first_gpu("", "AutoDetect=rsmi\nName=gpu File=/dev/n[1,2,10]"), "/dev/n1");
}

TEST(SlurmOrder, ADoubtIsARefusal) {
  EXPECT_THAT(first_gpu("NodeName=b Gres=gpu:3", kTwoTypes),
              HasSubstr("slurm.conf does not give a07 their order"));
  EXPECT_THAT(first_gpu("NodeName=a07 Gres=gpu:h100:2", "AutoDetect=nvml"), HasSubstr("declares 2 GPUs"));
  EXPECT_THAT(first_gpu("", "AutoDetect=rsmi\nName=gpu File=/dev/n[2,1]"),
              HasSubstr("may have changed the order"));
  EXPECT_THAT(first_gpu("", "AutoDetect=full"), HasSubstr("may have changed the order"));
  EXPECT_THAT(first_gpu("", "Include gone.conf"), HasSubstr("cannot be read"));
  EXPECT_THAT(
      kept_by({.exists = true, .granted{"1"}, .node = node_a07({{"gres.conf", "Name=gpu File=/dev/n1"}})}),
      HasSubstr("the job has GPU 1"));
}

TEST(SlurmOrder, LostVariablesStopOnlyAJobThatNothingElseKeepsToItsDevices) {
  const auto kept = [](const SlurmNode& node, const decltype(SlurmJob::indices)& indices = {}) {
    return kept_by({.exists = true, .has_lost_variables = true, .indices = indices, .node = node});
  };
  const std::string all = "/dev/n10 /dev/n2 /dev/n1";
  EXPECT_THAT(kept({.has_slurm_conf = true, .has_gres_conf = true}), HasSubstr("did not reach us"));
  EXPECT_THAT(kept({}), HasSubstr("did not reach us"));
  EXPECT_EQ(kept({.has_slurm_conf = true}), all);
  EXPECT_EQ(kept({.has_slurm_conf = true, .has_gres_conf = true, .constrains_devices = true}), all);
  EXPECT_EQ(kept({.has_slurm_conf = true, .has_gres_conf = true}, {{"CUDA_VISIBLE_DEVICES", {"1"}}}), all);
}

TEST(SlurmJob, AStepWithoutGpusDoesNotInheritTheBatchScripts) {
  const auto granted = [](const std::string& step) {
    return read_slurm_job({{"SLURM_JOB_ID=1", "SLURM_JOB_GPUS=3", step}}, {}).granted;
  };
  EXPECT_THAT(granted("SLURM_STEP_ID=0"), ElementsAre());
  EXPECT_THAT(granted("SLURM_STEP_ID=4294967290"), ElementsAre("3"));
  EXPECT_THAT(granted("A=batch script"), ElementsAre("3"));
}

// The job has the positions 2, 9 and 10, and the container the devices at the last two.
std::string cuda_indices(const std::optional<std::string>& value, bool has_own_dev,
                         bool numbers_are_indices = true) {
  Facts facts{{.route = kApptainerRoute,
               .container{.has_own_dev = has_own_dev},
               .asker{.job{.granted{"2", "9", "10"}}}}};
  if (value) facts.asker.job.indices["CUDA_VISIBLE_DEVICES"] = split(*value, ",");
  facts.vendors = {{&vendor_named("nvidia")}};
  const std::vector<Device> gpus = three_gpus().devices;
  const SlurmShare share{{{"/dev/n10", "2"}, {"/dev/n2", "9"}, {"/dev/n1", "10"}}, numbers_are_indices};
  Plan plan;
  fit_slurms_indices(facts, {{.given{{gpus[1]}, {gpus[2]}}, .caller{.slurm = share}}}, plan);
  return plan.process.variables.empty() ? "left alone" : plan.process.variables.front().value;
}

TEST(SlurmIndices, AreCountedAmongTheContainersOwnDevices) {
  EXPECT_EQ(cuda_indices("2,9,10", true), "0,1");
  EXPECT_EQ(cuda_indices("10,9", true), "1,0");
  EXPECT_EQ(cuda_indices("GPU-6513270e", true), "left alone");
  EXPECT_EQ(cuda_indices("", true), "left alone");
  EXPECT_EQ(cuda_indices(std::nullopt, true), "left alone");
}

TEST(SlurmIndices, SteerAContainerThatHasTheHostsDev) {
  EXPECT_EQ(cuda_indices("10", false), "10");
  EXPECT_EQ(cuda_indices("10", false, false), "2");
  EXPECT_EQ(cuda_indices(std::nullopt, false), "9,10");
  EXPECT_EQ(cuda_indices("GPU-6513270e", false), "GPU-6513270e");
  EXPECT_EQ(cuda_indices("", false), "");
}

Device device(const std::string& index, Access access) {
  return {
      .index = index, .is_slice = contains(index, ':'), .nodes{{.path = "/dev/" + index, .access = access}}};
}

TEST(Caller, CountsItsOwnDevicesFirstAndKeepsSlicesWithTheirGpu) {
  Inventory inventory{.devices{device("0", Access::denied_by_cgroup), device("1", Access::allowed),
                               device("1:0", Access::denied_by_cgroup), device("1:1", Access::allowed)}};
  Problems warnings;
  withhold_from_caller({kApptainerRoute}, {.indices_skip_denied = true}, inventory, warnings);
  Strings seen;
  for (const Device& d : inventory.devices) {
    seen.push_back(d.nodes.front().path + " is " + d.index + (!d.withheld ? "" : ", withheld"));
  }
  EXPECT_THAT(seen, ElementsAre("/dev/1 is 0", "/dev/1:1 is 0:1", "/dev/0 is 1, withheld",
                                "/dev/1:0 is 0:0, withheld"));
  EXPECT_THAT(texts_of(warnings), ElementsAre());
}

TEST(Caller, IsToldOfDevicesThatItsGroupsCannotOpen) {
  Inventory inventory{.devices{device("0", Access::denied_by_mode), device("1", Access::allowed)}};
  Problems warnings;
  withhold_from_caller({kApptainerRoute}, {.title = "AMD"}, inventory, warnings);
  EXPECT_THAT(texts_of(warnings), ElementsAre(HasSubstr("you may not open 1 of the AMD devices")));
  EXPECT_FALSE(inventory.devices[1].withheld);
}

}  // namespace
}  // namespace accel
