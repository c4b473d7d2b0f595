#include "inject/confinement.hpp"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/mman.h>

#include <algorithm>
#include <memory>

#include "sys/error.hpp"
#include "sys/mount.hpp"

namespace accel {
namespace {

void close_all_except(const Fd& own_descriptors, std::initializer_list<int> kept) {
  const std::vector<std::string> open = list_directory(Fd(check(
      ::openat(own_descriptors.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC), "list our descriptors")));
  for (const std::string& name : open) {
    const int descriptor = std::stoi(name);
    if (std::find(kept.begin(), kept.end(), descriptor) == kept.end()) ::close(descriptor);
  }
}

void allow_only_reading(int reply) {
  const auto require = [](int result) {
    if (result < 0) throw SystemError("install a seccomp filter", -result);
  };
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_ERRNO(EPERM)),
                                                                 seccomp_release);
  require(filter ? 0 : -ENOMEM);
  const auto allow = [&](int call, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    require(seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, call,
                                   static_cast<unsigned>(conditions.size()), conditions.begin()));
  };
  for (const int call :
       {SCMP_SYS(read), SCMP_SYS(pread64), SCMP_SYS(getdents64), SCMP_SYS(readlinkat), SCMP_SYS(fstat),
        SCMP_SYS(newfstatat), SCMP_SYS(brk), SCMP_SYS(futex), SCMP_SYS(exit_group)}) {
    allow(call);
  }
  allow(SCMP_SYS(openat), {{2, SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY}});
  // seccomp cannot read openat2's flags, which lie behind a pointer, so the pointer must be one of our O_PATH
  // constants. They are in read-only memory, and no call that is allowed here can unmap or replace that.
  for (const open_how& lookup : Tree::kLookups)
    allow(SCMP_SYS(openat2), {{2, SCMP_CMP_EQ, reinterpret_cast<scmp_datum_t>(&lookup), 0}});
  allow(SCMP_SYS(mmap), {{2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0},
                         {3, SCMP_CMP_MASKED_EQ, MAP_ANONYMOUS | MAP_FIXED, MAP_ANONYMOUS}});
#ifdef __SANITIZE_ADDRESS__
  // AddressSanitizer aborts if one of these fails.
  allow(SCMP_SYS(sigaltstack));
  allow(SCMP_SYS(munmap));
  allow(SCMP_SYS(mmap), {{2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0},
                         {3, SCMP_CMP_MASKED_EQ, MAP_ANONYMOUS | MAP_FIXED, MAP_ANONYMOUS | MAP_FIXED}});
#endif
  // The reply's descriptor cannot be closed, so no other file can take its number and be written to.
  allow(SCMP_SYS(write), {{0, SCMP_CMP_EQ, static_cast<scmp_datum_t>(reply), 0}});
  allow(SCMP_SYS(close), {{0, SCMP_CMP_LT, static_cast<scmp_datum_t>(reply), 0}});
  require(seccomp_load(filter.get()));  // Sets no_new_privs too.
}

}  // namespace

Reply read_confined(const Tree& root, Namespaces& namespaces, const std::function<Reply(const Tree&)>& read) {
  return run_in_child("the hook's reader of the image", [&](int reply) {
    // A mount of this one directory, attached nowhere: ".." cannot lead from it into the host's /proc.
    Fd own_descriptors = clone_mount(open_file("/proc/self/fd", O_PATH | O_DIRECTORY));
    namespaces.enter_user_and_mount();
    check(::fchdir(root.directory().get()), "enter the container's root");
    check(::chroot("."), "enter the container's root");
    close_all_except(own_descriptors, {own_descriptors.get(), reply});
    const Tree confined(open_file("/", O_PATH | O_DIRECTORY), std::move(own_descriptors));
    keep_only_dac_override();
    allow_only_reading(reply);
    return read(confined);
  });
}

}  // namespace accel
