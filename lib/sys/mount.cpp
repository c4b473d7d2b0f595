#include "sys/mount.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

struct statfs filesystem_of(const Fd& file) {
  struct statfs filesystem {};
  check(::fstatfs(file.get(), &filesystem), "inspect a filesystem");
  return filesystem;
}

long configure(const Fd& context, unsigned command, const char* key = nullptr, const char* value = nullptr) {
  return ::syscall(SYS_fsconfig, context.get(), command, key, value, 0);
}

}  // namespace

Fd clone_mount(const std::string& host_path) {
  // Discovery has resolved the path, so a link there now was put there to mislead us.
  const unsigned flags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_SYMLINK_NOFOLLOW;
  return Fd(check(::syscall(SYS_open_tree, AT_FDCWD, host_path.c_str(), flags), "bind", host_path));
}

Fd clone_mount(const Fd& file) {
  const unsigned flags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH;
  return Fd(check(::syscall(SYS_open_tree, file.get(), "", flags), "bind an open file"));
}

Fd new_tmpfs(const std::string& selinux_label) {
  constexpr std::string_view kAction = "make a tmpfs";
  const Fd context(check(::syscall(SYS_fsopen, "tmpfs", FSOPEN_CLOEXEC), kAction));
  check(configure(context, FSCONFIG_SET_STRING, "mode", "755"), kAction);
  check(configure(context, FSCONFIG_SET_STRING, "size", "16m"), kAction);
  // EINVAL: the kernel runs without SELinux, and so does not know the option.
  if (!selinux_label.empty() &&
      configure(context, FSCONFIG_SET_STRING, "context", selinux_label.c_str()) != 0 && errno != EINVAL) {
    check(-1, "label a tmpfs for SELinux");
  }
  check(configure(context, FSCONFIG_CMD_CREATE), kAction);
  const unsigned attributes = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;
  return Fd(check(::syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, attributes), kAction));
}

void attach_mount(const Fd& mount, const Fd& target, const std::string& name) {
  const unsigned flags = MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH;
  check(::syscall(SYS_move_mount, mount.get(), "", target.get(), "", flags), "mount", name);
}

void attach_mount_in(const Fd& mount, int directory, const std::string& name) {
  check(::syscall(SYS_move_mount, mount.get(), "", directory, name.c_str(), MOVE_MOUNT_F_EMPTY_PATH), "mount",
        name);
}

bool can_limit_mounts() {
  // A kernel that has the call rejects the size.
  return ::syscall(SYS_mount_setattr, -1, "", 0, nullptr, 0) < 0 && errno == EINVAL;
}

void limit_mount(const Fd& mount, MountLimits limits, const std::string& name) {
  mount_attr attributes{};
  attributes.attr_set = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;
  if (limits.read_only) attributes.attr_set |= MOUNT_ATTR_RDONLY;
  if (limits.no_exec) attributes.attr_set |= MOUNT_ATTR_NOEXEC;
  attributes.propagation = MS_PRIVATE;
  if (::syscall(SYS_mount_setattr, mount.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &attributes,
                sizeof attributes) != 0) {
    const int code = errno;
    throw SystemError("restrict the mount of " + name, code,
                      code == ENOSYS ? "before Linux 5.12, use accel-container-runtime as the runtime" : "");
  }
}

bool is_read_only(const Fd& file) { return (filesystem_of(file).f_flags & ST_RDONLY) != 0; }

std::optional<std::uint64_t> tmpfs_bytes(const Fd& file) {
  const struct statfs filesystem = filesystem_of(file);
  if (filesystem.f_type != TMPFS_MAGIC) return std::nullopt;
  return filesystem.f_blocks * static_cast<std::uint64_t>(filesystem.f_bsize);
}

void set_tmpfs_option(const Fd& mount, const char* key, const std::string& value, const std::string& name) {
  const std::string_view verb = key == std::string_view("size") ? "resize" : "remount";
  const unsigned flags = FSPICK_EMPTY_PATH | FSPICK_CLOEXEC;
  const Fd context(check(::syscall(SYS_fspick, mount.get(), "", flags), verb, name));
  check(configure(context, FSCONFIG_SET_STRING, key, value.c_str()), verb, name);
  check(configure(context, FSCONFIG_CMD_RECONFIGURE), verb, name);
}

}  // namespace accel
