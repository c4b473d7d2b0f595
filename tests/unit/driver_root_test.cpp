#include "vendors/common/driver_root.hpp"

#include <gtest/gtest.h>

#include <filesystem>

#include "sys/file.hpp"
#include "sys/replace.hpp"

namespace accel {
namespace {

namespace fs = std::filesystem;

TEST(DriverRoot, ResolvesTheHostsPathsAsRealpathDoes) {
  std::string top = testing::TempDir() + "driver-root-XXXXXX";
  ASSERT_NE(::mkdtemp(top.data()), nullptr);
  fs::create_directories(top + "/usr/lib");
  replace_file(top + "/usr/lib/file", "");
  fs::create_symlink("usr/lib", top + "/lib");
  fs::create_symlink(top + "/lib/file", top + "/usr/link");
  fs::create_symlink("absent", top + "/usr/dangling");
  fs::create_symlink("loop", top + "/loop");

  const DriverRoot root("/");
  const Strings names{"", ".", "..", "usr", "lib", "file", "link", "dangling", "loop", "absent"};
  for (const std::string& first : names) {
    for (const std::string& second : names) {
      for (const std::string& third : names) {
        const std::string path = join({top, first, second, third}, "/");
        EXPECT_EQ(root.resolve(path), real_path(path)) << path;
      }
    }
  }
  EXPECT_EQ(root.resolve(top + "/lib/../link"), fs::canonical(top).string() + "/usr/lib/file");
  EXPECT_EQ(root.resolve(""), std::nullopt);
  fs::remove_all(top);
}

}  // namespace
}  // namespace accel
