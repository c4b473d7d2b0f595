#include "plan/choose/free_devices.hpp"

#include <bit>

#include "fake_host.hpp"
#include "records/container_record.hpp"

namespace accel {
namespace {

Selection selection_of(unsigned mask) {
  Selection selection;
  for (std::size_t i = 0; i < 8; ++i) {
    if ((mask >> i & 1U) != 0) selection.insert(i);
  }
  return selection;
}

std::pair<std::size_t, std::size_t> fours_and_pairs(const Selection& selection) {
  std::set<std::size_t> fours;
  std::set<std::size_t> pairs;
  for (const std::size_t i : selection) {
    fours.insert(i / 4);
    pairs.insert(i / 2);
  }
  return {fours.size(), pairs.size()};
}

std::vector<Device> cards_in_pairs_and_fours() {
  std::vector<Device> cards;
  for (int i = 0; i < 8; ++i) cards.push_back({.groups{std::to_string(i / 4), std::to_string(i / 2)}});
  return cards;
}

TEST(FreeDevices, NoOtherChoiceIsSpreadOverFewerGroups) {
  const std::vector<Device> cards = cards_in_pairs_and_fours();
  for (unsigned free = 1; free < 256; ++free) {
    std::map<int, Selection> chosen;
    for (int n = 1; n <= std::popcount(free); ++n) chosen[n] = best_group(cards, selection_of(free), n);
    for (unsigned other = free; other != 0; other = (other - 1) & free) {
      ASSERT_EQ(chosen[std::popcount(other)].size(), std::popcount(other));
      ASSERT_LE(fours_and_pairs(chosen[std::popcount(other)]), fours_and_pairs(selection_of(other))) << free;
    }
  }
}

TEST(FreeDevices, LeavesTheLargestWholeGroups) {
  const std::vector<Device> cards = cards_in_pairs_and_fours();
  EXPECT_EQ(best_group(cards, {0, 1, 2, 3, 4, 5, 7}, 1), Selection{7});
  EXPECT_EQ(best_group(cards, {0, 1, 2, 3, 6, 7}, 2), (Selection{6, 7}));
}

TEST(FreeDevices, AHiveCountsMoreThanANumaNode) {
  const auto gpu = [](const char* hive, unsigned node) {
    return Device{.groups{hive}, .place{.numa_node = node}};
  };
  EXPECT_EQ(best_group({gpu("a", 0), gpu("b", 0), gpu("b", 1), gpu("a", 1)}, {0, 1, 2}, 2),
            (Selection{1, 2}));
}

TEST(Topology, ClassesAreThoseOfNvidiaSmi) {
  const auto to = [](const std::string& path, unsigned node) {
    return name_of(
        distance_between({split("pci0/root/up/down/up2/down2/gpu", "/"), 0}, {split(path, "/"), node}));
  };
  EXPECT_EQ(to("pci0/root/up/down/up2/other/nic", 0), "PIX");
  EXPECT_EQ(to("pci0/root/up/other/nic", 0), "PXB");
  EXPECT_EQ(to("pci0/other/nic", 0), "PHB");
  EXPECT_EQ(to("pci1/root/nic", 0), "NODE");
  EXPECT_EQ(to("pci1/root/nic", 1), "SYS");
  EXPECT_EQ(format_ranges(parse_cpu_list("8,0-2,3,x,9-7")), "0-3,8");
}

TEST(Record, KeepsItsWarningsWhenTheLastLineIsCutShort) {
  const auto read = parse_record(serialize_record({.id = "a", .warnings{"first"}}) + "\"second\"\n\"thi");
  EXPECT_EQ(read.value_or(ContainerRecord{}).warnings, (Strings{"first", "second"}));
}

}  // namespace
}  // namespace accel
