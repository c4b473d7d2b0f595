#include "base/problem.hpp"
#include "plan/make_plan.hpp"

namespace accel {
namespace {

constexpr std::string_view kDefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

bool brings(const Steps& steps, DriverFile::Kind kind) {
  return has(steps.drivers, [&](const Driver& driver) {
    return has(driver.files, [&](const DriverFile& file) { return file.kind == kind; });
  });
}

void put_first(const std::string& name, const Strings& directories, const std::string& old,
               const std::string& reason, Plan& plan) {
  if (contains(split(old, ":"), directories.front())) return;
  plan.set_variable({name, join(directories, ":") + (old.empty() ? "" : ":" + old), reason});
}

// Only the hook can see whether the image has a driver of its own.
void warn_of_unseen_image(const Driver& driver, Plan& plan) {
  if (driver.library_prefixes.empty()) return;
  plan.problems.push_back(
      Problem::warning("the host's {} libraries will outrank any that the image has", driver.vendor));
}

// Only the hook can use a newer driver that the image carries.
void refuse_images_that_need_one(const Steps& steps) {
  for (const Driver& driver : steps.drivers) {
    if (driver.forward_compatibility && !driver.forward_compatibility->refusal.empty())
      throw Error("{}", driver.forward_compatibility->refusal);
  }
}

// Without openat2 the hook cannot look into the image safely, so the low-level runtime mounts everything by
// name.
void do_without_hook(Plan& plan) {
  Steps& steps = plan.steps;
  for (const Driver& driver : steps.drivers) {
    append(plan.mounts, flat_mounts(driver, {steps.directory + "/lib", steps.directory + "/bin"}));
    warn_of_unseen_image(driver, plan);
  }
  steps.drivers.clear();
  steps.files.clear();
  steps.device_links.clear();
}

// A variable chooses among the vendor's own paths, and cannot name a new one.
void add_named_paths(const Strings& named, Steps& steps) {
  for (Driver& driver : steps.drivers) {
    for (DriverFile& file : driver.files) {
      std::copy_if(file.other_paths.begin(), file.other_paths.end(), std::back_inserter(file.image_paths),
                   [&](const std::string& path) { return contains(named, path); });
    }
  }
}

}  // namespace

std::string private_directory_of(const Container& container) {
  if (!container.rootfs_is_writable) return std::string(kPrivateDirectoryInDev);
  return std::string(contains(container.foreign_paths, "/usr") ? kPrivateDirectoryAtTop : kPrivateDirectory);
}

void plan_placement(const Facts& facts, Plan& plan) {
  const Container& container = facts.container;
  const Host& host = facts.host;
  Steps& steps = plan.steps;
  if (!facts.route.runs_steps || !host.has_openat2) refuse_images_that_need_one(steps);
  if (!facts.route.runs_steps) {  // The engine puts the files in its own directory.
    for (const Driver& driver : steps.drivers) {
      if (!contains(facts.asker.vendors_named_by_flag, driver.vendor)) warn_of_unseen_image(driver, plan);
    }
    return;
  }
  if (!steps.changes_container_files()) return;
  steps.directory = private_directory_of(container);
  steps.library_path = split(facts.wishes.library_path, ":");
  add_named_paths(facts.wishes.icd_files, steps);
  if (!container.rootfs_is_writable && has(container.volumes, [](const Volume& volume) {
        return volume.destination == "/dev" && volume.source.starts_with('/');
      })) {
    throw Error(
        "cannot add the driver's files: the container's root filesystem is read-only and /dev is a volume")
        .with_remedy("remove the /dev volume, or use a writable root filesystem");
  }

  std::string obstacle;
  if (contains(container.foreign_paths, "/etc/ld.so.cache")) obstacle = "/etc/ld.so.cache is a volume";
  if (contains(container.foreign_paths, "/etc")) obstacle = "/etc is a volume";
  if (!container.rootfs_is_writable) obstacle = "the container's root filesystem is read-only";
  if (!host.has_openat2) obstacle = "this kernel lacks openat2 (Linux 5.6)";
  steps.may_write_rootfs = obstacle.empty();
  steps.hook_binds_files = host.has_mount_setattr;
  if (!container.rootfs_is_writable) {
    // No mount point can be made for them.
    for (const Mount& mount : plan.mounts) {
      plan.problems.push_back(Problem::warning("{}, so {} is left out", obstacle, mount.destination));
    }
    plan.mounts.clear();
  }

  const std::string path = facts.wishes.path.value_or(std::string(kDefaultPath));
  std::string why_unfound = obstacle;
  if (!contains(split(path, ":"), "/usr/bin")) why_unfound = "it lacks /usr/bin";
  if (contains(container.foreign_paths, "/usr/bin")) why_unfound = "/usr/bin is a volume";
  if (brings(steps, DriverFile::Kind::tool) && !why_unfound.empty())
    put_first("PATH", {steps.directory + "/bin"}, path, why_unfound, plan);
  if (steps.may_write_rootfs) return;

  if (!steps.drivers.empty()) {
    Strings directories{steps.directory + "/lib"};
    if (brings(steps, DriverFile::Kind::library32)) directories.push_back(steps.directory + "/lib32");
    if (brings(steps, DriverFile::Kind::dependency) && host.has_openat2)
      directories.push_back(steps.directory + "/deps");
    put_first("LD_LIBRARY_PATH", directories, facts.wishes.library_path, obstacle, plan);
    plan.problems.push_back(
        Problem::warning("{}, so driver libraries are found only through LD_LIBRARY_PATH, which ssh and sudo "
                         "drop, and the driver's configuration files are left out",
                         obstacle));
  } else {
    for (const GeneratedFile& file : steps.files) {
      plan.problems.push_back(Problem::warning("{}, so {} is left out", obstacle, file.path));
    }
  }
  if (!host.has_openat2) do_without_hook(plan);
}

}  // namespace accel
