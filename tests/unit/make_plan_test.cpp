// What a container gets besides its devices: /dev/shm, capabilities, limits, and a place for the driver.
#include "fake_host.hpp"

namespace accel {
namespace {

using fake::kGiB;
using fake::kMiB;
using fake::Scene;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Plan plan_of(const Scene& scene, const std::string& variable = "UNRELATED=1") {
  return scene.plan({"HABANA_VISIBLE_DEVICES=0", variable});
}

std::uint64_t shm_of(const Scene& scene, const std::string& asked = "") {
  const Plan plan = plan_of(scene, "ACCEL_SHM_SIZE=" + asked);
  return plan.shm_bytes ? plan.shm_bytes->value : 0;
}

TEST(Size, EverySpellingIsAPowerOf1024) {
  for (const char* text :
       {"8g", "8G", "8Gi", "8GiB", "8gb", " 8 GiB ", "\"8g\"", "8192m", "8589934592", "8.0g"}) {
    EXPECT_EQ(parse_size(text), Size{8 * kGiB}) << text;
  }
  EXPECT_EQ(parse_size("1.5g"), Size{1536 * kMiB});
  EXPECT_EQ(parse_size("50 %"), (Size{50, true}));
  for (const char* text :
       {"", "g", "0", "8", "-1g", "8x", "1,5g", "8g8", "1.2.3g", "101%", "0%", "99999999999t", "nan"}) {
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
  }
}

TEST(SharedMemory, IsHalfOfTheLimitOrOfTheHost) {
  Scene scene;
  EXPECT_EQ(shm_of(scene), 32 * kGiB);
  scene.container.memory_limit = 4 * kGiB;
  EXPECT_EQ(shm_of(scene), 2 * kGiB);
  scene.container.memory_limit = 1024 * kGiB;
  EXPECT_EQ(shm_of(scene), 32 * kGiB);
}

TEST(SharedMemory, NeverShrinks) {
  Scene scene;
  EXPECT_EQ(shm_of(scene, "1m"), 0);
  scene.container.memory_limit = 100 * kMiB;
  EXPECT_EQ(shm_of(scene), 0);
}

TEST(SharedMemory, TheVariableIsCappedByTheLimitAndTheSetting) {
  Scene scene;
  scene.container.memory_limit = 16 * kGiB;
  EXPECT_EQ(shm_of(scene, "12g"), 12 * kGiB);
  EXPECT_EQ(shm_of(scene, "1t"), 16 * kGiB);
  scene.settings.shm_maximum = {kGiB};
  EXPECT_EQ(shm_of(scene, "12g"), kGiB);
  EXPECT_EQ(shm_of(scene), kGiB);
  EXPECT_THAT(texts_of(plan_of(scene, "ACCEL_SHM_SIZE=12g").problems), ElementsAre(HasSubstr("shm.maximum")));
  EXPECT_THAT(scene.refusal({"HABANA_VISIBLE_DEVICES=0", "ACCEL_SHM_SIZE=lots"}),
              HasSubstr("ACCEL_SHM_SIZE=lots is not a size"));
}

TEST(SharedMemory, OnlyTheVariableRaisesAChosenSizeAndNothingAVolume) {
  Scene scene;
  scene.container.shm.bytes = kGiB;
  EXPECT_EQ(shm_of(scene), 0);
  EXPECT_EQ(shm_of(scene, "8g"), 8 * kGiB);
  scene.container.shm = {};
  EXPECT_THAT(texts_of(plan_of(scene, "ACCEL_SHM_SIZE=8g").problems), ElementsAre(HasSubstr("is ignored")));
  EXPECT_EQ(shm_of(scene), 0);
}

TEST(SharedMemory, APodsGrowsToItsLargestContainersWish) {
  Scene scene;
  scene.container.pod = Pod{};
  scene.container.shm = {SharedMemory::Kind::engine_bind, "/shm", kGiB};
  EXPECT_EQ(shm_of(scene, "8g"), 8 * kGiB);
}

TEST(SharedMemory, ASizeThatAPodChoseStays) {
  Scene scene;
  scene.container.pod = Pod{.chose_shm_size = true};
  scene.container.shm = {SharedMemory::Kind::engine_bind, "/shm", kGiB};
  EXPECT_EQ(shm_of(scene), 0);
}

TEST(Privileges, AHardenedContainerGetsNone) {
  for (const Strings& bounding : {Strings{}, Strings{"CAP_NET_BIND_SERVICE"}}) {
    Scene scene;
    scene.container.bounding_capabilities = bounding;
    const Plan plan = plan_of(scene);
    EXPECT_THAT(plan.process.capabilities, IsEmpty());
    EXPECT_THAT(plan.syscalls, IsEmpty());
    EXPECT_FALSE(plan.process.memlock);
    EXPECT_TRUE(plan.shm_bytes);
  }
}

TEST(Privileges, WhatTheSpecDecidesStands) {
  Scene scene;
  EXPECT_EQ(plan_of(scene).syscalls.size(), 4);
  EXPECT_EQ(plan_of(scene).process.memlock->value, 8 * kMiB);
  scene.container.syscalls.named = {"mbind"};
  scene.container.memlock_limit = 65536;
  EXPECT_EQ(plan_of(scene).syscalls.size(), 3);
  EXPECT_FALSE(plan_of(scene).process.memlock);
}

TEST(Privileges, DroppingAnyCapabilityOfTheEnginesDefaultGainsNone) {
  using Engine = Container::Engine;
  const auto gains = [](Engine engine, const std::string& dropped) {
    Scene scene;
    scene.container.engine = engine;
    std::erase(scene.container.bounding_capabilities, dropped);
    scene.container.bounding_capabilities.emplace_back("CAP_IPC_LOCK");
    return !plan_of(scene).process.capabilities.empty();
  };
  for (const std::string& name : Scene().container.bounding_capabilities)
    EXPECT_FALSE(gains(Engine::other, name)) << name;
  EXPECT_TRUE(gains(Engine::podman, "CAP_NET_RAW"));
  EXPECT_FALSE(gains(Engine::podman, "CAP_SYS_CHROOT"));
  EXPECT_TRUE(gains(Engine::crio, "CAP_SYS_CHROOT"));
  EXPECT_FALSE(gains(Engine::crio, "CAP_KILL"));
}

TEST(Privileges, ATightenedFilterIsLeftAlone) {
  for (const std::string_view call : kUsualSyscalls) {
    Scene scene;
    std::erase(scene.container.syscalls.allowed, call);
    EXPECT_THAT(plan_of(scene).syscalls, IsEmpty()) << call;
  }
}

TEST(Privileges, SingleCopyComesOnlyWithPtrace) {
  Scene scene;
  scene.settings.numa_syscalls = false;
  EXPECT_THAT(plan_of(scene).syscalls, IsEmpty());
  scene.container.syscalls.allowed.emplace_back("ptrace");
  EXPECT_EQ(plan_of(scene).syscalls.size(), kSingleCopySyscalls.size());
}

TEST(Privileges, ALimitThatChangesNothingIsLeftOut) {
  Scene scene;
  scene.host.own_memlock = scene.host.memlock_ceiling;
  EXPECT_FALSE(plan_of(scene).process.memlock);
}

TEST(Privileges, EachHasAnOffSwitch) {
  Scene scene;
  scene.settings.grow_shm = scene.settings.numa_syscalls = scene.settings.raise_memlock = false;
  scene.vendor_settings().capabilities.clear();
  Plan plan = plan_of(scene);
  plan.nodes.clear();
  plan.process.variables.clear();
  plan.steps.login_variables.clear();
  EXPECT_TRUE(plan.empty());
}

Scene scene_with_driver() {
  Scene scene;
  scene.needs.steps.drivers = {
      {.vendor = "v",
       .files{{.source = "/lib/libv.so.1.2", .names{"libv.so.1", "libv.so.1.2"}},
              {.kind = DriverFile::Kind::tool, .source = "/bin/smi", .names{"smi"}}}}};
  return scene;
}

TEST(Placement, AnOrdinaryContainerNeedsNoVariable) {
  const Plan plan = plan_of(scene_with_driver());
  EXPECT_EQ(plan.steps.directory, "/usr/.accel");
  EXPECT_THAT(plan.process.variables, ElementsAre(testing::Field(&Variable::name, "HABANA_VISIBLE_MODULES")));
}

TEST(Placement, AReadOnlyFilesystemMovesTheDriverToDev) {
  Scene scene = scene_with_driver();
  scene.container.rootfs_is_writable = false;
  const Plan plan = plan_of(scene, "LD_LIBRARY_PATH=/mine");
  EXPECT_FALSE(plan.steps.may_write_rootfs);
  EXPECT_EQ(fake::variable(plan, "LD_LIBRARY_PATH"), "/dev/.accel/lib:/mine");
  EXPECT_THAT(fake::variable(plan, "PATH"), testing::StartsWith("/dev/.accel/bin:/usr/local/sbin"));
  EXPECT_THAT(texts_of(plan.problems), ElementsAre(HasSubstr("LD_LIBRARY_PATH")));
}

TEST(Placement, WithoutOpenat2TheRuntimeMountsBySoname) {
  Scene scene = scene_with_driver();
  scene.host.has_openat2 = false;
  const Plan plan = plan_of(scene);
  EXPECT_TRUE(plan.steps.empty());
  EXPECT_THAT(plan.mounts, ElementsAre(testing::Field(&Mount::destination, "/usr/.accel/lib/libv.so.1"),
                                       testing::Field(&Mount::destination, "/usr/.accel/bin/smi")));
  EXPECT_EQ(fake::variable(plan, "LD_LIBRARY_PATH"), "/usr/.accel/lib");
}

TEST(Routes, AHookNamesWhatItCannotGive) {
  Scene scene{.route = kHookRoute, .needs{.variables{{"NEEDED", "1"}, {"FOR_SHOW", "1", "", true}}}};
  EXPECT_THAT(
      texts_of(plan_of(scene).problems),
      ElementsAre(testing::StartsWith(
          "a hook cannot give the container HABANA_VISIBLE_MODULES=7 or NEEDED=1 or CAP_SYS_NICE; add")));
  scene.route = kSpecRoute;
  EXPECT_THAT(plan_of(scene).problems, IsEmpty());
}

TEST(Routes, AHookSetsVariablesThroughAStartupScriptWhereThereIsOne) {
  Scene scene{.route = kCallerCommandRoute, .needs{.variables{{"NEEDED", "$(a) `c` \"b\""}}}};
  scene.container.has_spec = false;
  scene.container.startup_script = "/env/ours.sh";
  const Plan plan = plan_of(scene);
  EXPECT_THAT(plan.problems, IsEmpty());
  EXPECT_THAT(plan.steps.files,
              ElementsAre(testing::Field(
                  &GeneratedFile::content,
                  "export HABANA_VISIBLE_MODULES=\"7\"\nexport NEEDED=\"\\$(a) \\`c\\` \\\"b\\\"\"\n")));
}

TEST(Routes, EachHasItsOwnDefaultRequest) {
  for (const auto& [route, cards] : {std::pair{kSpecRoute, "2"},
                                     {kEngineCommandRoute, ""},
                                     {kApptainerRoute, "0,1,2"},
                                     {kCdiFileRoute, "0,1,2"}}) {
    Scene scene{.route = route, .inventory = fake::inventory(3)};
    scene.vendor_settings().default_request = "2";
    EXPECT_EQ(scene.cards({}), cards);
  }
}

TEST(Drivers, AnErrorStopsOnlyAContainerThatIsThereToCompute) {
  const Scene scene{.vendor = "nvidia", .needs{.problems{{Severity::error, "no libcuda"}}}};
  const std::string one = "NVIDIA_VISIBLE_DEVICES=0";
  EXPECT_EQ(scene.refusal({one}), "no libcuda");
  EXPECT_EQ(scene.refusal({one, "NVIDIA_DRIVER_CAPABILITIES=compute,utility"}), "no libcuda");
  for (const char* other :
       {"NVIDIA_DRIVER_CAPABILITIES=graphics", "ACCEL_MONITOR=yes", "NVIDIA_VISIBLE_DEVICES=none"}) {
    EXPECT_THAT(scene.plan({one, other}).problems,
                ElementsAre(testing::Field(&Problem::severity, Severity::warning)))
        << other;
  }
}

TEST(ModuleList, ASubsetIsKeptAndAnyOtherListIsRefused) {
  const Scene scene;
  const auto list = [&](const std::string& typed) {
    return fake::variable(scene.plan({"HABANA_VISIBLE_DEVICES=0-2", "HABANA_VISIBLE_MODULES=" + typed}),
                          "HABANA_VISIBLE_MODULES");
  };
  EXPECT_EQ(list(""), "5,6,7");
  EXPECT_EQ(list("all"), "5,6,7");
  EXPECT_EQ(list("7, 5 - 6"), "7,5,6");
  EXPECT_EQ(list("6"), "6");
  for (const char* typed : {"4", "5,4", "4-7", "5-99999999999", "five"})
    EXPECT_THAT([&] { list(typed); }, testing::ThrowsMessage<Error>(HasSubstr("does not get"))) << typed;
}

}  // namespace
}  // namespace accel
