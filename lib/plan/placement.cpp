#include "plan/placement.hpp"

#include "model/refusal.hpp"

namespace accel {
namespace {

constexpr std::string_view kDefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

bool has_volume_at(const Container& container, std::string_view path) {
  return has(container.volumes, [&](const Volume& volume) { return volume.destination == path; });
}

bool brings(const Steps& steps, DriverFile::Kind kind) {
  return has(steps.stacks, [&](const Stack& stack) {
    return has(stack.files, [&](const DriverFile& file) { return file.kind == kind; });
  });
}

void put_first(const std::string& name, const Strings& directories, const std::string& old,
               const std::string& reason, Plan& plan) {
  if (contains(split(old, ":"), directories.front())) return;
  plan.set_variable({name, join(directories, ":") + (old.empty() ? "" : ":" + old), reason});
}

// Without openat2 the hook cannot look into the image safely, so the runtime mounts everything by name.
void do_without_hook(Plan& plan) {
  Steps& steps = plan.steps;
  for (const Stack& stack : steps.stacks) {
    append(plan.mounts, flat_mounts(stack, {steps.directory + "/lib", steps.directory + "/bin"}));
    append(plan.warnings, flat_mount_warnings(stack));
  }
  steps.stacks.clear();
  steps.files.clear();
  steps.device_links.clear();
}

}  // namespace

void plan_placement(const Container& container, const Host& host, Plan& plan) {
  Steps& steps = plan.steps;
  if (!steps.needs_root()) return;
  steps.directory = container.root_is_writable ? kPrivateDirectory : kPrivateDirectoryInDev;
  if (!container.root_is_writable && has(container.volumes, [](const Volume& volume) {
        return volume.destination == "/dev" && volume.source.starts_with('/');
      })) {
    throw Refusal(
        "the driver's files have nowhere to go: the root is on a read-only filesystem and /dev is a volume");
  }

  std::string obstacle;
  if (has_volume_at(container, "/etc/ld.so.cache")) obstacle = "/etc/ld.so.cache is a volume";
  if (has_volume_at(container, "/etc")) obstacle = "/etc is a volume";
  if (!container.root_is_writable) obstacle = "the root is on a read-only filesystem";
  if (!host.has_openat2) obstacle = "this kernel lacks openat2 (Linux 5.6)";
  steps.may_write_root = obstacle.empty();
  steps.hook_binds_files = host.has_mount_setattr;
  if (!container.root_is_writable) {
    // No mount point can be made for them.
    for (const Mount& mount : plan.mounts) {
      plan.warnings.push_back(obstacle + ", so " + mount.destination + " is left out");
    }
    plan.mounts.clear();
  }

  const std::string path = container.env.find("PATH").value_or(std::string(kDefaultPath));
  const Strings searched = split(path, ":");
  const bool finds_tools = steps.may_write_root && contains(searched, "/usr/bin");
  if (brings(steps, DriverFile::Kind::tool) && !finds_tools) {
    put_first("PATH", {steps.directory + "/bin"}, path, steps.may_write_root ? "it lacks /usr/bin" : obstacle,
              plan);
  }
  if (steps.may_write_root) return;

  if (!steps.stacks.empty()) {
    Strings directories{steps.directory + "/lib"};
    if (brings(steps, DriverFile::Kind::library32)) directories.push_back(steps.directory + "/lib32");
    put_first("LD_LIBRARY_PATH", directories, container.env.value("LD_LIBRARY_PATH"), obstacle, plan);
    plan.warnings.push_back(obstacle +
                            ", so driver libraries are found only through LD_LIBRARY_PATH, which ssh and "
                            "sudo drop, and the driver's configuration files are left out");
  } else {
    for (const GeneratedFile& file : steps.files) {
      plan.warnings.push_back(obstacle + ", so " + file.path + " is left out");
    }
  }
  if (!host.has_openat2) do_without_hook(plan);
}

}  // namespace accel
