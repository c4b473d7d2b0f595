#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sys/fd.hpp"

// Mounting by descriptor, so that no path is looked up a second time.
namespace accel {

struct MountLimits {
  bool read_only = false;
  bool no_exec = false;
};

// A bind mount that is not yet attached anywhere.
Fd clone_mount(const std::string& host_path);
Fd clone_mount(const Fd& file);
// `selinux_label` may be empty. It is ignored by a kernel without SELinux.
Fd new_tmpfs(const std::string& selinux_label);

void attach_mount(const Fd& mount, const Fd& target, const std::string& name);
// On the entry `name` of a directory, without following it.
void attach_mount_in(const Fd& mount, int directory, const std::string& name);
// mount_setattr came with Linux 5.12.
bool can_limit_mounts();
// Adds nosuid, nodev and `limits` to a mount and all below it.
void limit_mount(const Fd& mount, MountLimits limits, const std::string& name);

bool is_read_only(const Fd& file);
// Empty unless the file is on a tmpfs.
std::optional<std::uint64_t> tmpfs_bytes(const Fd& file);

// Keeps the mount's flags, which a plain remount would drop.
void set_tmpfs_option(const Fd& mount, const char* key, const std::string& value, const std::string& name);

}  // namespace accel
