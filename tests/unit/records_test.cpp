#include <gmock/gmock.h>

#include <filesystem>

#include "records/store.hpp"
#include "sys/file.hpp"
#include "sys/replace.hpp"

namespace accel {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Records : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(::mkdtemp(directory_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(directory_); }

  [[nodiscard]] RecordStore store() const { return {directory_, ::geteuid()}; }

  // A container is live while its first process is this one.
  void write(const std::string& id, bool is_live, const ContainerRecord::HeldDevice& device) const {
    const ProcessId self = ProcessId::of(::getpid());
    store().write(store().lock({}).value(), {.file = id + ".json",
                                             .id = id,
                                             .first_process{self.pid, self.start + (is_live ? 0 : 1)},
                                             .devices{device},
                                             .nodes{{"/dev/card"}}});
  }

  [[nodiscard]] Strings holders(const std::string& key) const {
    Strings ids;
    for (const ContainerRecord& record : store().holders_of("amd", key, 9)) ids.push_back(record.id);
    return ids;
  }

  std::string directory_ = testing::TempDir() + "records-XXXXXX";
};

TEST_F(Records, HoldersAreLiveAndThoseThatNamedTheDeviceComeFirst) {
  write("all", true, {"amd", "0", "k"});
  write("named", true, {"amd", "0", "k", true});
  write("ended", false, {"amd", "0", "k", true});
  write("monitor", true, {"amd", "0", "k", false, false});
  EXPECT_THAT(holders("k"), ElementsAre("named", "all"));
  EXPECT_EQ(store().read_live().size(), 3);
}

TEST_F(Records, AContainerThatIsMadeAgainHoldsOnlyItsNewDevice) {
  write("one", true, {"amd", "0", "old"});
  write("one", true, {"amd", "1", "new"});
  EXPECT_THAT(holders("old"), IsEmpty());
  EXPECT_THAT(holders("new"), ElementsAre("one"));
}

TEST_F(Records, ASweepRemovesWhatIsGoneOrCorruptAndOnlyWithTheLock) {
  write("live", true, {"amd", "0", "k"});
  write("ended", false, {"amd", "0", "k"});
  replace_file(directory_ + "/corrupt.json", "{");
  {
    const auto held = store().lock({});
    EXPECT_FALSE(store().lock({}));
    store().sweep();
    EXPECT_TRUE(store().read("ended.json"));
  }
  store().sweep();
  EXPECT_THAT(matches_of(directory_ + "/*.json"), ElementsAre(directory_ + "/live.json"));
}

TEST_F(Records, ADirectoryThatOthersCanWriteIsNotBelieved) {
  write("live", true, {"amd", "0", "k"});
  std::filesystem::permissions(directory_, std::filesystem::perms::all);
  EXPECT_FALSE(store().read("live.json"));
  EXPECT_FALSE(store().lock({}));
}

}  // namespace
}  // namespace accel
