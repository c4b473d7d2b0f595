#include "vendors/nvidia/procfs.hpp"

#include <gtest/gtest.h>

namespace accel::nvidia {
namespace {

TEST(DriverVersion, IsFoundForBothModulesAndKeepsItsZeros) {
  EXPECT_EQ(parse_driver_version(
                "NVRM version: NVIDIA UNIX x86_64 Kernel Module  565.77  Wed Nov 27 23:33:08 UTC 2024\n"),
            "565.77");
  EXPECT_EQ(parse_driver_version(
                "NVRM version: NVIDIA UNIX Open Kernel Module for aarch64  580.95.05  Release Build\n"),
            "580.95.05");
}

TEST(DriverVersion, IsNeverTheCompilers) {
  EXPECT_EQ(parse_driver_version("NVRM version: unknown\nGCC version:  gcc version 11.4.0\n"), "");
  EXPECT_EQ(parse_driver_version(""), "");
}

TEST(GpuInformation, IsReadFromItsLines) {
  const GpuInformation gpu = parse_gpu_information(
      "Model: \t\t NVIDIA H100 80GB HBM3\nIRQ:   \t\t 408\nGPU UUID: \t "
      "GPU-6513270e-269e-0d37-f2a7-4de452e6b438\n"
      "Bus Location: \t 000f:01:00.0\nDevice Minor: \t 12\nGPU Excluded:\t No\n");
  EXPECT_EQ(gpu.model, "NVIDIA H100 80GB HBM3");
  EXPECT_EQ(gpu.uuid, "GPU-6513270e-269e-0d37-f2a7-4de452e6b438");
  EXPECT_EQ(gpu.minor, 12U);
  EXPECT_FALSE(gpu.is_excluded);
}

TEST(GpuInformation, HasNoUuidWhileTheDriverHidesOrOmitsIt) {
  EXPECT_EQ(parse_gpu_information("GPU UUID: \t GPU-???????\?-???\?-???\?-???\?-????????????\n").uuid, "");
  EXPECT_EQ(parse_gpu_information("Model: \t\t Unknown\nDevice Minor: \t 0\n").uuid, "");
}

TEST(GpuInformation, KnowsBothWordsForExcluded) {
  EXPECT_TRUE(parse_gpu_information("Device Minor: \t 0\nGPU Excluded:\t Yes\n").is_excluded);
  EXPECT_TRUE(parse_gpu_information("Device Minor: \t 0\nBlacklisted:\t Yes\n").is_excluded);
  EXPECT_FALSE(parse_gpu_information("Device Minor: \t 0\nBlacklisted:\t No\n").is_excluded);
}

// The driver prints nothing for a GPU that it cannot power up.
TEST(GpuInformation, OfAnEmptyFileIsNotMinorZero) {
  EXPECT_EQ(parse_gpu_information("").minor, std::nullopt);
}

}  // namespace
}  // namespace accel::nvidia
