#include "sys/cgroup.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/text.hpp"
#include "sys/file.hpp"

namespace accel {

bool is_cgroup_v2() {
  struct statfs filesystem {};
  return ::statfs("/sys/fs/cgroup", &filesystem) == 0 && filesystem.f_type == CGROUP2_SUPER_MAGIC;
}

std::string cgroup_of(const std::string& process, const std::string& controller) {
  // Lines are "ID:CONTROLLERS:PATH", and the unified hierarchy's has no controllers.
  for (const std::string& line : split(read_file("/proc/" + process + "/cgroup"), "\n")) {
    const std::size_t first = line.find(':') + 1;
    const std::size_t second = line.find(':', first);
    const Strings controllers = split(line.substr(first, second - first), ",");
    if (controller.empty() ? controllers.empty() : contains(controllers, controller))
      return line.substr(second + 1);
  }
  return {};
}

}  // namespace accel
