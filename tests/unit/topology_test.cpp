#include "vendors/amd/topology.hpp"

#include <gmock/gmock.h>

namespace accel::amd {
namespace {

KfdNode gpu(const std::string& lines) {
  return parse_kfd_node("simd_count 416\ndrm_render_minor 130\n" + lines).value_or(KfdNode{});
}

TEST(KfdNode, IsNotACpuNorAnUnreadableFile) {
  EXPECT_FALSE(parse_kfd_node("cpu_cores_count 64\nsimd_count 0\ndrm_render_minor 0\n"));
  EXPECT_FALSE(parse_kfd_node(""));
}

TEST(KfdNode, MayHaveCpuCoresToo) { EXPECT_EQ(gpu("cpu_cores_count 8\n").render_minor, 130U); }

TEST(KfdNode, MatchesWholeKeys) {
  EXPECT_EQ(gpu("domain_count 7\nmemory_domain 9\ndomain 1\nlocation_id 768\n").pci_address, "0001:03:00.0");
}

TEST(KfdNode, IsInDomainZeroWithNoIdOnAnOldKernel) {
  const KfdNode node = gpu("location_id 58120\n");
  EXPECT_EQ(node.pci_address, "0000:e3:01.0");
  EXPECT_THAT(node.ids, testing::IsEmpty());
  EXPECT_EQ(node.target, "");
}

TEST(KfdNode, LeavesThePartitionsNumberOutOfItsAddress) {
  for (const std::uint64_t location : {0x500U, 0x507U, 0x70000500U}) {
    const KfdNode node = gpu("location_id " + std::to_string(location) + "\n");
    EXPECT_EQ(node.pci_address, "0000:05:00.0") << location;
    EXPECT_EQ(node.has_function_bits, location == 0x507U) << location;
  }
}

TEST(KfdNode, SpellsItsIdAsEachToolDoes) {
  EXPECT_THAT(gpu("unique_id 598046273873802902\n").ids,
              testing::IsSupersetOf({"0x84CAFEAE17E7696", "GPU-084cafeae17e7696", "598046273873802902"}));
  EXPECT_THAT(gpu("unique_id 18446744073709551615\n").ids, testing::Contains("0xFFFFFFFFFFFFFFFF"));
  EXPECT_THAT(gpu("unique_id 0\n").ids, testing::IsEmpty());
}

TEST(KfdNode, NamesItsTarget) {
  EXPECT_EQ(gpu("gfx_target_version 90010\n").target, "gfx90a");
  EXPECT_EQ(gpu("gfx_target_version 90402\n").target, "gfx942");
  EXPECT_EQ(gpu("gfx_target_version 110001\n").target, "gfx1101");
}

}  // namespace
}  // namespace accel::amd
