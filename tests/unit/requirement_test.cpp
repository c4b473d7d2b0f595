#include "vendors/nvidia/requirement.hpp"

#include <gtest/gtest.h>

#include <initializer_list>
#include <utility>

namespace accel::nvidia {
namespace {

using Cases = std::initializer_list<std::pair<const char*, bool>>;

DriverFacts a100() { return {.cuda = "12.2", .driver = "535.104.05", .arch = "8.0", .brand = "nvidia"}; }

void expect(const DriverFacts& facts, Cases cases) {
  for (const auto& [requirement, met] : cases) EXPECT_EQ(is_met(requirement, facts), met) << requirement;
}

TEST(Requirement, HasSixRelations) {
  expect(a100(), {{"cuda=12.2", true},
                  {"cuda=12.1", false},
                  {"cuda!=12.2", false},
                  {"cuda!=12.3", true},
                  {"cuda<12.2", false},
                  {"cuda<12.3", true},
                  {"cuda<=12.2", true},
                  {"cuda<=12.1", false},
                  {"cuda>12.2", false},
                  {"cuda>12.1", true},
                  {"cuda>=12.2", true},
                  {"cuda>=12.3", false}});
}

TEST(Requirement, ComparesVersionsPartByPart) {
  expect(a100(), {{"cuda>=12.10", false},
                  {"cuda>=9.0", true},
                  {"arch=8", true},
                  {"driver>=535,driver<536", true},
                  {"driver=535.104.5", true},
                  {"driver=535", false}});
}

TEST(Requirement, CommaBindsTighterThanSpace) {
  expect(a100(), {{"cuda>=13 brand=nvidia,driver>=535", true},
                  {"cuda>=13 brand=nvidia,driver>=550", false},
                  {"cuda>=12 brand=tesla,driver>=550", true},
                  {"brand=tesla,driver>=535 brand=nvidia,driver>=550", false}});
}

TEST(Requirement, ForgivesCaseQuotesAndEmptyPieces) {
  expect(a100(), {{"", true},
                  {"CUDA>=12,,Brand=NVIDIA", true},
                  {"\"cuda>=12\"", true},
                  {"  cuda>=13  ", false},
                  {"cuda>=12\r\n", true}});
}

TEST(Requirement, BrandIsOnlyEqualOrNot) {
  expect(a100(), {{"brand!=geforce", true},
                  {"brand!=nvidia", false},
                  {"brand>=nvidia", false},
                  {"brand=nvidiartx", false}});
}

TEST(Requirement, MalformedTermFailsOnlyItsAlternative) {
  expect(a100(), {{"cuda", false},
                  {"cuda>=", false},
                  {"cuda=>12", false},
                  {"cuda>=twelve", false},
                  {"memory>=1", false},
                  {"memory>=1 cuda>=12", true}});
}

TEST(Requirement, UnknownFactsFailUnlessThereIsNoGpu) {
  expect({.cuda = "12.2"}, {{"arch>=1", false}, {"brand!=geforce", false}});
  expect({.cuda = "12.2", .has_gpu = false},
         {{"arch>=99,brand=tesla", true}, {"cuda>=13,brand=tesla", false}});
}

TEST(CudaVersion, IsThatOfTheNearestBranchBelow) {
  EXPECT_EQ(cuda_version_of("535.146.02"), "12.2");
  EXPECT_EQ(cuda_version_of("580.95.05"), "13.0");
  EXPECT_EQ(cuda_version_of("581.15"), "13.0");
  EXPECT_EQ(cuda_version_of("384.98"), "");
}

TEST(CudaVersion, NvmlDecidesForADriverThatIsNewerThanOurList) {
  EXPECT_EQ(least_driver_for("cuda>=99.0", {"13.4", "990.1"}), "991");
  EXPECT_LT(compare_versions(least_driver_for("cuda>=99.2", {"99.0", "990.1"}), "990.1"), 0);
  EXPECT_LT(compare_versions(least_driver_for("cuda>=99.0", {"", "990.1"}), "990.1"), 0);
}

}  // namespace
}  // namespace accel::nvidia
