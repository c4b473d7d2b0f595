#include "inject/steps.hpp"

#include "base/problem.hpp"
#include "inject/image_writer.hpp"
#include "inject/link_decision.hpp"
#include "inject/loader_files.hpp"
#include "inject/login_files.hpp"
#include "sys/mount.hpp"

namespace accel {
namespace {

using Reach = Tree::Reach;

// Each mount that is taken early costs a descriptor, of which an engine may allow only 1,024. A Jetson's
// lists can name more files. The rest are taken inside, where runc and crun still show the host's files to a
// hook.
constexpr std::size_t kMostMountsTakenEarly = 512;

// Empty unless a tmpfs of the container's own is mounted at exactly that path.
Fd find_private_directory(const Steps& steps, const LiveContainer& container) {
  const Tree& root = container.rootfs();
  Fd directory = root.find(steps.directory, Reach::no_symlinks);
  const bool is_ours =
      container.own_tmpfs().holds(directory) && !root.find(steps.directory, Reach::own_mount);
  return is_ours ? std::move(directory) : Fd();
}

// runc refuses to mount below /proc. A container without such a file has nothing to hide.
void hide_kernel_files(const Steps& steps, const Tree& directory, const Tree& root) {
  for (const GeneratedFile& file : steps.files) {
    if (const Fd covered = hides_kernel_file(file) ? root.find(file.path, Reach::no_symlinks) : Fd()) {
      attach_mount(clone_mount(directory.find(generated_path(file))), covered, file.path);
    }
  }
}

void attach_all(const HostFiles& files, const Tree& root) {
  TreeWriter writer(root);
  for (const auto& [path, mount] : files.driver_mounts) writer.attach(path, mount);
  for (const auto& [path, source] : files.further_sources) writer.attach(path, clone_mount(source));
}

void link_all(const std::vector<Symlink>& links, const Tree& root) {
  TreeWriter writer(root);
  for (const Symlink& link : links) writer.link(link.path, link.target);
}

}  // namespace

bool steps_are_done(const Steps& steps, const LiveContainer& container) {
  const Fd directory = find_private_directory(steps, container);
  return directory && is_read_only(directory);
}

void refuse_link_at(const std::string& private_directory) {
  throw Error("the image has a link at {}, where the driver goes", private_directory)
      .with_remedy("remove it");
}

HostFiles take_host_files(const Steps& steps, bool binds_driver) {
  HostFiles files{.generated = steps.files};
  for (GeneratedFile& file : files.generated) {
    if (!file.source.empty()) file.content = read_file(file.source);
  }
  if (!binds_driver) return files;
  for (const Driver& driver : steps.drivers) {
    for (const DriverFile& file : driver.files) {
      if (files.driver_mounts.size() < kMostMountsTakenEarly) {
        files.driver_mounts.emplace_back(mount_point(driver, file), clone_mount(file.source));
      } else {
        files.further_sources.emplace_back(mount_point(driver, file), file.source);
      }
    }
  }
  return files;
}

void run_file_steps(const Steps& steps, LiveContainer& container) {
  // A user's hook has no privilege until it is inside, where runc and crun still show the host's files.
  if (::geteuid() != 0) container.namespaces().enter_user_and_mount();
  const ImageReport image = read_image(steps, container);
  run_file_steps(steps, take_host_files(steps, steps.hook_binds_files), image, container);
}

void run_file_steps(const Steps& steps, const HostFiles& files, const ImageReport& image,
                    LiveContainer& container) {
  const Tree& root = container.rootfs();
  container.namespaces().enter_user_and_mount();

  Fd mounted = find_private_directory(steps, container);
  if (!mounted) refuse_link_at(steps.directory);
  const Tree directory(std::move(mounted));
  attach_all(files, directory);
  for (const GeneratedFile& file : files.generated) directory.write(generated_path(file), file.content);
  Links links = decide_links(steps, image.facts);
  auto loader_files = image.loader_files;
  std::vector<GeneratedFile> covering = login_files(steps, image.pam_environment);
  // An image may have musl's file, and only the linker cache may be replaced.
  if (const auto for_musl = loader_files.extract(musl_path_file()))
    covering.push_back({for_musl.key(), for_musl.mapped()});
  for (const GeneratedFile& file : covering) {
    directory.write(generated_path(file), file.content);
    links.in_image.push_back(link_to_generated(file, steps));
  }
  link_all(links.in_private_directory, directory);
  // Before Linux 5.12 the low-level runtime has bound the files read-only, and only our links stay writable.
  if (steps.hook_binds_files || !files.driver_mounts.empty()) {
    limit_mount(directory.directory(), {.read_only = true}, steps.directory);
  }
  hide_kernel_files(steps, directory, root);

  for (const Problem& warning : links.warnings) container.warn(warning);
  change_image(
      {links.in_image, steps.device_links, image.facts.stale_links, loader_files, steps.may_write_rootfs},
      container);
}

}  // namespace accel
