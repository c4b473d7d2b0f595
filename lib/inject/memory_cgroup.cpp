#include "inject/memory_cgroup.hpp"

#include <fcntl.h>

#include "base/problem.hpp"
#include "sys/cgroup.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

constexpr const char* kUnifiedRoot = "/sys/fs/cgroup";

bool lists_dmem(const std::string& path) { return contains(split(read_attribute(path), " "), "dmem"); }

void enable_below(const std::string& directory) {
  const std::string path = directory + "/cgroup.subtree_control";
  if (lists_dmem(directory + "/cgroup.controllers") && !lists_dmem(path))
    write_all(open_file(path, O_WRONLY).get(), "+dmem", path);
}

}  // namespace

void expose_memory_regions() try { enable_below(kUnifiedRoot); } catch (const SystemError&) {
  return;  // The devices then have no regions, and the refusal says so.
}

std::string prepare_memory_cgroup(pid_t pid) {
  const std::string cgroup = cgroup_of(std::to_string(pid), "");
  const Strings names = split(cgroup, "/");
  if (cgroup == cgroup_of("self", "") || contains(names, ".."))
    throw Error("cannot limit device memory: the container has no cgroup of its own");
  std::string directory = kUnifiedRoot;
  for (const std::string& name : names) {
    enable_below(directory);
    directory += "/" + name;
  }
  return directory;
}

void write_dmem_limit(const MemoryLimit& limit, const std::string& cgroup) {
  const std::string path = cgroup + "/dmem.max";
  for (const std::string& region : limit.regions) {
    const std::string line = fmt::format("{} {}", region, limit.bytes / limit.regions.size());
    write_all(open_file(path, O_WRONLY).get(), line, path);
    // The kernel reports success for some limits that it does not take.
    if (!contains(split(read_file(path), "\n"), line))
      throw Error("the kernel did not take \"{}\" in {}", line, path);
  }
}

}  // namespace accel
