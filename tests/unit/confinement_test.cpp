#include "inject/confinement.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/capability.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <csignal>
#include <filesystem>

#include "base/problem.hpp"
#include "inject/image_reader.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"
#include "sys/replace.hpp"
#include "sys/tree.hpp"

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
  [[nodiscard]] Tree root() const { return Tree(open_file(inside, O_PATH)); }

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

void try_to_write(const std::function<void(const char*, bool)>& note) {
  for (const int flags : {O_WRONLY, O_RDWR, O_TRUNC, O_CREAT}) {
    const char* path = flags == O_CREAT ? "/new" : "/file";
    const open_how how{.flags = static_cast<std::uint64_t>(flags)};
    note("write by open", ::open(path, flags, 0644) >= 0);
    note("write by openat2", ::syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how) >= 0);
  }
  note("creat", ::creat("/file", 0644) >= 0);
  note("truncate", ::truncate("/file", 0) == 0);
  note("unlink", ::unlink("/file") == 0);
  note("rename", ::rename("/file", "/new") == 0);
  // The filter allows openat2 by the address of its argument, so that memory must stay as it is.
  constexpr std::size_t kPage = 65536;
  auto* lookups = reinterpret_cast<char*>(const_cast<open_how*>(Tree::kLookups.data()));
  char* page =
      lookups - reinterpret_cast<std::uintptr_t>(lookups) % static_cast<std::uintptr_t>(::getpagesize());
  note("read into the lookups", ::read(Fd(::open("/file", O_RDONLY)).get(), lookups, 1) >= 0);
  note("unprotect the lookups", ::mprotect(page, 1, PROT_READ | PROT_WRITE) == 0);
  note("move the lookups", ::mremap(page, 1, kPage, MREMAP_MAYMOVE) != MAP_FAILED);
#ifndef __SANITIZE_ADDRESS__
  note("unmap the lookups", ::munmap(page, 1) == 0);
  note("cover the lookups",
       ::mmap(page, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
#endif
}

// Names each thing that is still possible. `parent` is the process that confined us.
Reply try_to_break_out(const Tree& root, const std::string& outside, pid_t parent) {
  Reply possible;
  const auto note = [&](const char* what, bool succeeded) {
    if (succeeded) possible.emplace_back(what);
  };
  const pid_t child = ::fork();
  if (child == 0) ::_exit(0);
  note("fork", child > 0);
#ifdef SYS_fork
  const long raw_child = ::syscall(SYS_fork);
  if (raw_child == 0) ::_exit(0);
  note("the fork system call", raw_child > 0);
#endif
  note("signal", ::kill(parent, 0) == 0);
  note("exec", ::execl("/missing", "missing", nullptr) != 0 && errno != EPERM);
  note("socket", ::socket(AF_INET, SOCK_DGRAM, 0) >= 0);
  note("chroot", ::chroot(".") == 0);
  note("unshare", ::unshare(CLONE_NEWUSER) == 0);
  try_to_write(note);
  note("map code",
       ::mmap(nullptr, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
  note("leave by path", exists(outside) || exists("/../secret"));
  int open_descriptors = 0;
  for (int descriptor = 0; descriptor < 1024; ++descriptor) {
    struct stat file {};
    if (::fstat(descriptor, &file) == 0) ++open_descriptors;
    for (const char* path : {"../secret", "secret", "../status", "../../self", "../root"}) {
      note("leave by descriptor", ::fstatat(descriptor, path, &file, 0) == 0);
    }
  }
  note("keep other descriptors than the root, its own list and the reply", open_descriptors != 3);
  note("fail to read", root.read("/file") != "the image's");
  return possible;
}

// Exits with 0 if nothing was possible. An ordinary user needs namespaces of its own to confine a process.
[[noreturn]] void confine_and_break_out(const std::string& inside, const std::string& outside) {
  if (::geteuid() != 0 && ::unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) ::_exit(64);
  const Fd hosts_directory = open_file(outside, O_PATH);
  const pid_t parent = ::getpid();
  Namespaces own;
  const Reply possible = read_confined(Tree(open_file(inside, O_PATH)), own, [&](const Tree& root) {
    return try_to_break_out(root, outside, parent);
  });
  write_line(STDERR_FILENO, join(possible, ", "));
  ::_exit(possible.empty() ? 0 : 1);
}

TEST_F(Confinement, TheReaderCannotWriteForkSignalOrLeaveTheRoot) {
  replace_file(inside + "/file", "the image's");
  EXPECT_EXIT(confine_and_break_out(inside, outside), testing::ExitedWithCode(0), "");
}

[[noreturn]] void drop_capabilities() {
  if (::geteuid() != 0 && ::unshare(CLONE_NEWUSER) != 0) ::_exit(64);
  keep_only_dac_override();
  ::_exit(std::string(cap_to_text(cap_get_proc(), nullptr)) == "cap_dac_override=ep" ? 0 : 1);
}

TEST_F(Confinement, OneCapabilityIsLeft) { EXPECT_EXIT(drop_capabilities(), testing::ExitedWithCode(0), ""); }

TEST_F(Confinement, TheReadersReplyCannotChooseAPath) {
  const Reply honest{"libc",
                     "/usr/lib64",
                     "2.17",
                     "driver",
                     "v",
                     "1.2",
                     "driver library",
                     "v",
                     "libcuda.so.1",
                     "file",
                     "/etc/ld.so.cache",
                     std::string("\0\xff", 2)};
  EXPECT_EQ(encode_report(decode_report(honest)), honest);
  for (const Reply& reply : {Reply{"file", "/etc/passwd", ""}, Reply{"driver library", "v", "lib/../../x"},
                             Reply{"libc", "/etc", ""}, Reply{"libc32", "/etc", ""}, Reply{"run", "", ""}}) {
    EXPECT_THROW(decode_report(reply), Error) << reply[0];
  }
}

TEST(Child, PassesOnItsReplyItsFailureAndItsDeath) {
  EXPECT_EQ(run_in_child("it", [](int) { return Reply{"", "b"}; }), (Reply{"", "b"}));
  const auto fails_with = [](const char* text) {
    return testing::ThrowsMessage<std::runtime_error>(testing::StrEq(text));
  };
  EXPECT_THAT([] { run_in_child("it", [](int) -> Reply { throw Error("no"); }); }, fails_with("no"));
  EXPECT_THAT(
      [] { run_in_child("it", [](int) { return Reply(static_cast<std::size_t>(::raise(SIGKILL))); }); },
      fails_with("it was killed by signal 9"));
  EXPECT_THAT([] { run_in_child("it", [](int) -> Reply { ::_exit(3); }); },
              fails_with("it exited with status 3"));
}

}  // namespace
}  // namespace accel
