#include "fake_host.hpp"

namespace accel {
namespace {

using fake::Scene;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const char* const kAll = "0,1,2,3,4,5,6,7";

std::string gaudi_request(const std::string& value) { return "HABANA_VISIBLE_DEVICES=" + value; }

TEST(Selection, ForgivesHowPeopleType) {
  for (const auto& [typed, cards] :
       std::vector<std::pair<std::string, std::string>>{{"all", kAll},
                                                        {"ALL", kAll},
                                                        {" \"All\" ", kAll},
                                                        {"all\r", kAll},
                                                        {"all,none", kAll},
                                                        {"3", "3"},
                                                        {"03", "3"},
                                                        {"2,0", "0,2"},
                                                        {"0, 2,", "0,2"},
                                                        {"0 2", "0,2"},
                                                        {"'0,2'", "0,2"},
                                                        {"2,2,2", "2"},
                                                        {"1-3", "1,2,3"},
                                                        {"1 - 3,7", "1,2,3,7"},
                                                        {"gpu-A5", "5"},
                                                        {"0000:12:00.0", "2"},
                                                        {"00000000:12:00.0", "2"},
                                                        {"12:00.0", "2"},
                                                        {"intel.com/gaudi=4", "4"},
                                                        {"", ""},
                                                        {"void", ""},
                                                        {"0,VOID", ""},
                                                        {"none", ""},
                                                        {"none,all", ""},
                                                        {"\"\"", ""}}) {
    EXPECT_EQ(Scene().cards({gaudi_request(typed)}), cards) << typed;
  }
}

TEST(Selection, RefusesWhatItCannotMeetInFull) {
  EXPECT_THAT(Scene().refusal({gaudi_request("0,9")}),
              AllOf(HasSubstr("HABANA_VISIBLE_DEVICES=0,9"), HasSubstr("no Gaudi device 9"), HasSubstr(kAll),
                    HasSubstr("accel-ctk list")));
  EXPECT_THAT(Scene().refusal({gaudi_request("al")}), HasSubstr("no Gaudi device al"));
  EXPECT_THAT(Scene().refusal({gaudi_request("3-1")}), HasSubstr("runs backwards"));
  EXPECT_THAT(Scene().refusal({gaudi_request("0-4294967295")}), HasSubstr("no Gaudi device 8"));
  EXPECT_THAT(Scene().refusal({gaudi_request("0-18446744073709551615")}), HasSubstr("no Gaudi device 8"));
  EXPECT_THAT(Scene().refusal({gaudi_request("4294967296")}), HasSubstr("no Gaudi device 4294967296"));
  EXPECT_THAT(Scene().refusal({gaudi_request("-1")}), HasSubstr("no Gaudi device -1"));
}

TEST(Selection, UsersTextStaysTextAndShort) {
  EXPECT_THAT(Scene().refusal({gaudi_request("\x1b[2J\xc2\x9b{}%n")}), HasSubstr("\\x1b[2J\\x9b{}%n"));
  EXPECT_LT(Scene().refusal({gaudi_request(std::string(100000, 'x'))}).size(), 500);
}

TEST(Selection, TheLastEntryOfExactlyThatNameCounts) {
  EXPECT_EQ(Scene().cards({gaudi_request("all"), gaudi_request("1"), "HABANA_VISIBLE_DEVICES_OLD=2",
                           "HABANA_VISIBLE_DEVICES"}),
            "1");
}

TEST(Selection, ModulesAndAddressesNarrowABakedInAll) {
  EXPECT_EQ(Scene().cards({gaudi_request("all"), "HABANA_VISIBLE_MODULES=7,6"}), "0,1");
  EXPECT_EQ(Scene().cards({gaudi_request("all"), "HABANA_VISIBLE_PCI_BUS_IDS=0000:13:00.0"}), "3");
  EXPECT_EQ(Scene().cards({gaudi_request("0,5"), "HABANA_VISIBLE_MODULES=7"}), "0,5");
  EXPECT_EQ(Scene().cards({gaudi_request("void"), "HABANA_VISIBLE_MODULES=7"}), "");
}

TEST(Selection, ADriverWithoutModuleIdsSaysSo) {
  Scene scene;
  for (Device& device : scene.inventory.devices) device.module_id.clear();
  EXPECT_THAT(scene.refusal({"HABANA_VISIBLE_MODULES=4"}),
              HasSubstr("no module ids, so ask with HABANA_VISIBLE_DEVICES"));
}

TEST(Selection, ABrokenDeviceAffectsNoOther) {
  Scene scene;
  scene.inventory.devices[1].fault = Problem{.what = "it fell off the bus"};
  EXPECT_EQ(scene.cards({gaudi_request("2")}), "2");
  EXPECT_EQ(scene.cards({gaudi_request("all")}), "0,2,3,4,5,6,7");
  EXPECT_THAT(scene.warnings({gaudi_request("all")}), ElementsAre(HasSubstr("it fell off the bus")));
  EXPECT_THAT(scene.refusal({gaudi_request("1")}), HasSubstr("it fell off the bus"));
}

TEST(Selection, AllWarnsWithoutHardwareAndFailsWithoutDriver) {
  Scene scene{.inventory{}};
  const Plan plan = scene.plan({gaudi_request("all")});
  EXPECT_THAT(fake::variable(plan, "ACCEL_WARNINGS"), HasSubstr("no Gaudi device"));
  EXPECT_FALSE(plan.shm_bytes);
  EXPECT_THAT(scene.refusal({gaudi_request("0")}), HasSubstr("it has none"));
  scene.inventory = {.state = Inventory::State::unusable, .fault = Problem{.what = "load the driver"}};
  EXPECT_EQ(scene.refusal({gaudi_request("all")}), "HABANA_VISIBLE_DEVICES=all: load the driver");
}

TEST(Selection, NvidiasNoneBringsControlNodesButNoComforts) {
  const Plan plan = Scene{.vendor = "nvidia"}.plan({"NVIDIA_VISIBLE_DEVICES=none"});
  ASSERT_EQ(plan.nodes.size(), 1);
  EXPECT_EQ(plan.nodes[0].path, "/dev/control");
  EXPECT_FALSE(plan.shm_bytes);
  EXPECT_THAT(plan.syscalls, IsEmpty());
}

TEST(Policy, SettingsCanKeepVariablesForAdministrators) {
  Scene scene;
  scene.vendor_settings().unprivileged_variables = false;
  EXPECT_EQ(scene.cards({gaudi_request("1")}), "");
  EXPECT_THAT(scene.warnings({gaudi_request("1")}), ElementsAre(HasSubstr("gaudi.unprivileged_variables")));
  EXPECT_TRUE(scene.plan().empty());
  scene.asker.who = Asker::Who::administrator;
  EXPECT_EQ(scene.cards({gaudi_request("1")}), "1");
}

TEST(Policy, TheDefaultRequestYieldsToAnyVariable) {
  Scene scene;
  scene.vendor_settings().default_request = "all";
  EXPECT_EQ(scene.cards({}), kAll);
  EXPECT_EQ(scene.cards({gaudi_request("")}), "");
  EXPECT_EQ(scene.cards({gaudi_request("2")}), "2");
}

TEST(Policy, ABindingAllocationIsExactlyWhatIsGranted) {
  const Scene scene{.allocation = Allocation{.enforcement = Allocation::Enforcement::enforce,
                                             .why_enforced{.what = "why"},
                                             .node_paths{"/dev/card3"}}};
  for (const char* value : {"all", "0", "3", "void", "nonsense"})
    EXPECT_EQ(scene.cards({gaudi_request(value)}), "3") << value;
  EXPECT_EQ(scene.cards({}), "3");
  EXPECT_EQ(fake::variable(scene.plan({gaudi_request("all")}), "HABANA_VISIBLE_DEVICES"), "3");
  EXPECT_THAT(scene.warnings({gaudi_request("all")}), ElementsAre(HasSubstr("why")));
  EXPECT_THAT(scene.warnings({gaudi_request("3")}), IsEmpty());
}

TEST(Policy, BrokenSettingsRefuseARequestAndLeaveOtherContainersAlone) {
  const Scene scene{.settings_errors{{.what = "line 4 is broken"}}};
  EXPECT_EQ(scene.refusal({gaudi_request("1")}), "line 4 is broken");
  EXPECT_TRUE(scene.plan().empty());
  EXPECT_THAT(scene.warnings({}), ElementsAre("line 4 is broken"));
}

TEST(Policy, TheGpusFlagGoesToTheVendorThatTheHostHas) {
  Scene scene{.asker{.chose_by_flag = true},
              .redirect = GpusFlagRedirect{&vendor_named("nvidia"), &vendor_named("gaudi")}};
  scene.inventory.devices.erase(scene.inventory.devices.begin());
  EXPECT_EQ(scene.cards({"NVIDIA_VISIBLE_DEVICES=0,1"}), "1,2");  // It is how Docker spells a count of two.
  EXPECT_EQ(scene.cards({"NVIDIA_VISIBLE_DEVICES=all", gaudi_request("5")}), "5");
  EXPECT_EQ(scene.cards({"NVIDIA_VISIBLE_DEVICES=3", gaudi_request("5")}), "3");
  EXPECT_EQ(fake::variable(scene.plan({"NVIDIA_VISIBLE_DEVICES=3"}), "NVIDIA_VISIBLE_DEVICES"), "void");
}

TEST(Policy, APodsVariableCountsOnlyUntilAPluginHasOwnedTheDevices) {
  Scene scene{.kubelet =
                  KubeletFacts{.record = KubeletRecord{}, .socket_directories{"/kubelet/device-plugins"}}};
  scene.container.pod = Pod{};
  EXPECT_EQ(scene.cards({gaudi_request("1")}), "1");
  scene.kubelet->marker_files["gaudi"] = "/marker";
  EXPECT_EQ(scene.cards({gaudi_request("1")}), "");
  scene.kubelet->record->entries = {
      {.resource = "habana.ai/gaudi", .answer{.node_paths{"/dev/accel/accel4"}}}};
  scene.inventory.devices[4].nodes.insert(scene.inventory.devices[4].nodes.begin(),
                                          fake::node("/dev/accel/accel4", 99));
  EXPECT_EQ(scene.cards({gaudi_request("1")}), "4");
  scene.container.volumes = {{"/kubelet/device-plugins/kubelet.sock", "/socket"}};
  EXPECT_EQ(scene.cards({gaudi_request("1")}), "1,4");
}

}  // namespace
}  // namespace accel
