// The steps from a container to its plan, with a vendor whose devices are made up in memory.
#include "app/plan_for.hpp"

#include <filesystem>

#include "fake_host.hpp"
#include "sys/replace.hpp"

namespace accel {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

class PlanFor : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(::mkdtemp(directory_.data()), nullptr);
    calls().clear();
  }
  void TearDown() override { std::filesystem::remove_all(directory_); }

  static Strings& calls() {
    static Strings all;
    return all;
  }

  // Card 1 is /dev/null, so that a volume can have a real node.
  static Inventory find_devices(const VendorSettings& /*settings*/, Lookup& /*lookup*/) {
    calls().emplace_back("devices");
    Inventory inventory = fake::inventory(2);
    inventory.control_nodes.clear();
    inventory.devices[0].nodes[0].path = "/dev/cards/0";
    inventory.devices[1].nodes = {{.path = "/dev/null", .number{1, 3}}};
    return inventory;
  }

  static Needs find_needs(const VendorHost& host, const Container& /*container*/, const Grant& grant,
                          Lookup& /*lookup*/) {
    calls().push_back("needs of " + grant.given.at(0).device.index);
    if (host.settings.driver_root == "/broken") throw Error("a broken driver");
    return {.variables{{.name = "DRIVERS", .value = "ours", .is_default = true}}};
  }

  [[nodiscard]] Plan plan(const Strings& variables, const std::string& settings = "") const {
    const SettingsFile file = parse_settings(settings, "config.toml", vendors());
    const Vendors considered{{static_cast<const VendorInfo&>(vendor_named("amd")), find_devices, find_needs}};
    Bookkeeper none;
    return plan_for({kExplainRoute, container_, read_wishes({{variables}}, file.settings, infos_of())}, file,
                    none, considered);
  }

  std::string directory_ = testing::TempDir() + "plan-for-XXXXXX";
  Container container_;
};

TEST_F(PlanFor, ReadsNothingOfTheHostUnlessADeviceIsAskedFor) {
  EXPECT_TRUE(plan({"ACCEL_SHM_SIZE=nonsense"}).empty());
  container_.pod = Pod{.is_sandbox = true};
  EXPECT_TRUE(plan({"AMD_VISIBLE_DEVICES=0"}).empty());
  EXPECT_THAT(calls(), IsEmpty());
}

TEST_F(PlanFor, ReadsTheDevicesOnceAndThenWhatTheChosenOnesNeed) {
  EXPECT_EQ(fake::variable(plan({"AMD_VISIBLE_DEVICES=1"}), "DRIVERS"), "ours");
  EXPECT_THAT(calls(), ElementsAre("devices", "needs of 1"));
  EXPECT_EQ(fake::variable(plan({"AMD_VISIBLE_DEVICES=1", "DRIVERS=mine"}), "DRIVERS"), "(unset)");
}

TEST_F(PlanFor, ABrokenDriverStopsOnlyAContainerThatAsked) {
  const std::string broken = "amd.driver_root = '/broken'\namd.default_request = '0'";
  EXPECT_THAT([&] { return plan({"AMD_VISIBLE_DEVICES=0"}, broken); },
              ThrowsMessage<Error>(HasSubstr("a broken driver")));
  EXPECT_THAT(texts_of(plan({}, broken).problems), ElementsAre("a broken driver"));
}

TEST_F(PlanFor, NoNodeIsMadeInAVolumeWhereverALinkMovesIt) {
  container_.rootfs = directory_;
  std::filesystem::create_directories(directory_ + "/volume");
  std::filesystem::create_symlink("/dev/cards", directory_ + "/absolute");
  std::filesystem::create_symlink("../../absolute", directory_ + "/volume/relative");
  const Volume dev{"tmpfs", "/dev"};
  const Volume first{directory_ + "/volume", "/first", true};
  for (const char* destination : {"/dev/cards", "/dev", "/absolute", "/volume/relative", "/first/relative"}) {
    container_.volumes = {dev, first, {directory_, destination, true}};
    EXPECT_THAT([&] { return plan({"AMD_VISIBLE_DEVICES=0"}); },
                ThrowsMessage<Error>(HasSubstr("hides /dev/cards/0")))
        << destination;
  }
  container_.volumes = {dev, first, {directory_, "/dev/cards0", true}};
  EXPECT_FALSE(plan({"AMD_VISIBLE_DEVICES=0"}).nodes.at(0).is_on_volume);
  container_.volumes = {dev, {"/dev", "/dev", true}};
  EXPECT_TRUE(plan({"AMD_VISIBLE_DEVICES=1"}).nodes.at(0).is_on_volume);
}

}  // namespace
}  // namespace accel
