#include <fcntl.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/capability.h>
#include <sys/socket.h>

#include <filesystem>

#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"
#include "sys/root.hpp"

namespace accel {
namespace {

namespace fs = std::filesystem;

class Confinement : public testing::Test {
 protected:
  void SetUp() override {
    outside = testing::TempDir() + "confinement-XXXXXX";
    ASSERT_NE(::mkdtemp(outside.data()), nullptr);
    inside = outside + "/root";
    fs::create_directory(inside);
    replace_file(outside + "/secret", "the host's");
  }
  void TearDown() override { fs::remove_all(outside); }
  [[nodiscard]] Root root() const { return Root(open_file(inside, O_PATH)); }

  std::string outside;
  std::string inside;
};

TEST_F(Confinement, NoLinkLeadsOutOfTheRoot) {
  fs::create_symlink(outside, inside + "/absolute");
  fs::create_symlink("..", inside + "/up");
  fs::create_symlink("loop", inside + "/loop");
  for (const char* path : {"/absolute/secret", "/up/secret", "/../secret", "/loop"}) {
    EXPECT_EQ(root().read(path), std::nullopt) << path;
  }
  EXPECT_THROW(root().write("/absolute/secret", "ours"), SystemError);
  root().write("/up/secret", "ours");
  EXPECT_EQ(read_file(outside + "/secret"), "the host's");
  EXPECT_EQ(read_file(inside + "/secret"), "ours");
}

TEST_F(Confinement, AWriteNeverGoesThroughAnExistingFile) {
  fs::create_hard_link(outside + "/secret", inside + "/hard");
  fs::create_symlink(outside + "/secret", inside + "/soft");
  root().write("/hard", "ours");
  root().write("/soft", "ours");
  EXPECT_EQ(read_file(outside + "/secret"), "the host's");
  EXPECT_EQ(read_file(inside + "/soft"), "ours");
}

TEST_F(Confinement, AFifoIsNotOpened) {
  ASSERT_EQ(::mkfifo((inside + "/fifo").c_str(), 0644), 0);
  EXPECT_THROW(std::ignore = root().read("/fifo"), std::runtime_error);
}

// The exit status has a bit for each thing that is still possible.
[[noreturn]] void try_to_break_out(const std::string& inside, const std::string& outside) {
  if (::geteuid() != 0 && ::unshare(CLONE_NEWUSER) != 0) ::_exit(64);
  confine_to(open_file(inside, O_PATH));
  const bool execs = ::execl("/missing", "missing", nullptr) != 0 && errno != EPERM;
  const std::string capabilities = cap_to_text(cap_get_proc(), nullptr);
  ::_exit((execs ? 1 : 0) | (::socket(AF_INET, SOCK_DGRAM, 0) >= 0 ? 2 : 0) | (exists(outside) ? 4 : 0) |
          (::chroot(".") == 0 ? 8 : 0) | (capabilities != "cap_dac_override=ep" ? 16 : 0) |
          (::unshare(CLONE_NEWUSER) == 0 ? 32 : 0));
}

TEST_F(Confinement, TheConfinedHookHasNoExecNetworkOrPrivilege) {
  EXPECT_EXIT(try_to_break_out(inside, outside), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace accel
