#include <gmock/gmock.h>

#include "base/problem.hpp"
#include "vendors/nvidia/nvidia.hpp"

namespace accel {
namespace {

CommandCall parse_cli(std::string_view line) { return nvidia::parse_container_cli(split(line, " ")); }

TEST(NvidiaCli, ReadsCtrsCommandLine) {
  const auto call =
      parse_cli("--load-kmods configure --device=0,1 --device 3 --compute --utility --pid=42 /rootfs");
  EXPECT_EQ(call.flags.devices, (Strings{"0,1", "3"}));
  EXPECT_EQ(call.flags.driver_capabilities, (Strings{"utility", "compute"}));
  EXPECT_EQ(call.pid, 42);
  EXPECT_EQ(call.rootfs, "/rootfs");
  EXPECT_TRUE(call.edits_cgroup);
}

TEST(NvidiaCli, KeepsNothingOfTheFlagsThatNameFiles) {
  const auto call =
      parse_cli("--user --root /a --debug=/b --ldcache=/c configure --no-cgroups --ldconfig=@/d /rootfs");
  EXPECT_EQ(call.flags.devices, Strings{});
  EXPECT_EQ(call.rootfs, "/rootfs");
  EXPECT_FALSE(call.edits_cgroup);
}

TEST(NvidiaCli, TakesAUsersValueForAValue) {
  const auto call =
      nvidia::parse_container_cli({"configure", "--device=0 --pid=1", "--require=--pid=1", "/rootfs"});
  EXPECT_EQ(call.pid, 0);
  EXPECT_EQ(call.flags.devices, Strings{"0 --pid=1"});
}

TEST(NvidiaCli, ReadsShortOptionsWhoseMeaningDependsOnTheirPlace) {
  const auto call = parse_cli("-k -d /log -u1000:1000 -r /a configure -d 1 -d2 -cu -p 42 -l @/d /rootfs");
  EXPECT_EQ(call.flags.devices, (Strings{"1", "2"}));
  EXPECT_EQ(call.flags.driver_capabilities, (Strings{"utility", "compute"}));
  EXPECT_EQ(call.pid, 42);
}

TEST(NvidiaCli, LeavesEveryOtherCommandToTheUnprivilegedProgram) {
  for (const char* line : {"", "-V", "info --csv", "-d configure list"})
    EXPECT_TRUE(parse_cli(line).is_question) << line;
}

TEST(NvidiaCli, SaysWhatIsWrong) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"configure", "absolute path"},
      {"configure rootfs", "absolute path"},
      {"configure --pid=x /r", "--pid needs a process id"},
      {"configure /r --device", "--device needs a value"},
      {"configure --new /r", "unknown option --new"}};
  for (const auto& c : cases) {
    EXPECT_THAT([&] { parse_cli(c.first); }, testing::ThrowsMessage<Error>(testing::HasSubstr(c.second)))
        << c.first;
  }
}

}  // namespace
}  // namespace accel
