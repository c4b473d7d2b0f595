#include "apply/steps.hpp"

#include "apply/image_facts.hpp"
#include "apply/link_decision.hpp"
#include "apply/loader_files.hpp"
#include "apply/tree_writer.hpp"
#include "model/refusal.hpp"
#include "sys/error.hpp"
#include "sys/mount.hpp"

namespace accel {
namespace {

using Reach = Root::Reach;

// Empty unless a tmpfs is mounted at that very path.
Fd find_private_directory(const Steps& steps, const Root& root) {
  Fd directory = root.find(steps.directory, Reach::no_symlinks);
  const bool is_ours = directory && tmpfs_bytes(directory) && !root.find(steps.directory, Reach::own_mount);
  return is_ours ? std::move(directory) : Fd();
}

// runc refuses to mount below /proc. A container without such a file has nothing to hide.
void cover_kernel_files(const Steps& steps, const Root& directory, const Root& root) {
  for (const GeneratedFile& file : steps.files) {
    if (const Fd covered = is_cover(file) ? root.find(file.path, Reach::no_symlinks) : Fd()) {
      attach_mount(clone_mount(directory.find(generated_path(file))), covered, file.path);
    }
  }
}

void attach_all(const HeldFiles& files, const Root& root) {
  TreeWriter writer(root);
  for (const auto& [path, mount] : files) writer.attach(path, mount);
}

void link_all(const std::vector<Symlink>& links, const Root& root) {
  TreeWriter writer(root);
  for (const Symlink& link : links) writer.link(link.path, link.target);
}

// Programs that need one of these say so themselves, and most containers need none.
void link_if_possible(const std::vector<Symlink>& links, const Root& root, const LiveContainer& container) {
  TreeWriter writer(root);
  for (const Symlink& link : links) {
    try {
      writer.link(link.path, link.target);
    } catch (const SystemError& error) {
      const bool is_on_volume = error.code == EXDEV || error.code == EBUSY;
      if (!is_on_volume) container.warn(error.what());
    }
  }
}

void link_devices(const Steps& steps, const LiveContainer& container) {
  const auto& dev = container.own_dev();
  std::vector<Symlink> links = steps.device_links;
  for (Symlink& link : links) link.path.erase(0, std::string_view("/dev").size());
  if (dev) link_if_possible(links, *dev, container);
}

}  // namespace

bool steps_are_done(const Steps& steps, const LiveContainer& container) {
  const Fd directory = find_private_directory(steps, container.root());
  return directory && is_read_only(directory);
}

void refuse_link_at(const std::string& private_directory) {
  throw Refusal("the image has a link at {}, where the driver goes; remove it", private_directory);
}

HeldFiles hold_driver_files(const Steps& steps) {
  HeldFiles files;
  for (const Stack& stack : steps.stacks) {
    for (const DriverFile& file : stack.files) {
      files.emplace_back(mount_point(stack, file), clone_mount(file.source));
    }
  }
  return files;
}

void run_root_steps(const Steps& steps, LiveContainer& container) {
  // A user's hook has no privilege until it is inside, where runc and crun still show the host's files.
  if (::geteuid() != 0) container.namespaces().enter_user_and_mount();
  run_root_steps(steps, steps.hook_binds_files ? hold_driver_files(steps) : HeldFiles{}, container);
}

void run_root_steps(const Steps& steps, const HeldFiles& files, LiveContainer& container) {
  const Root& root = container.root();
  container.namespaces().enter_user_and_mount();

  // With privilege, and without reading any file of the image.
  Fd mounted = find_private_directory(steps, root);
  if (!mounted) refuse_link_at(steps.directory);
  const Root writable(clone_mount(mounted));  // Ours alone, and still writable after the seal.
  const Root sealed(std::move(mounted));
  attach_all(files, sealed);
  for (const GeneratedFile& file : steps.files) sealed.write(generated_path(file), file.content);
  // Before Linux 5.12 the runtime has bound the files read-only, and only our links stay writable.
  if (steps.hook_binds_files || !files.empty()) {
    limit_mount(sealed.directory(), {.read_only = true}, steps.directory);
  }
  cover_kernel_files(steps, sealed, root);

  confine_to(root.directory());

  const LinkerCache cache = steps.stacks.empty() ? LinkerCache{} : read_image_cache(root);
  const Links links = decide_links(steps, read_image_facts(steps, cache, root));
  for (const std::string& warning : links.warnings) container.warn(warning);
  link_all(links.in_private_directory, writable);
  link_devices(steps, container);
  if (!steps.may_write_root) return;
  link_if_possible(links.in_image, root, container);
  if (!links.libraries.empty()) tell_loaders(steps.directory, links.libraries, cache, container);
}

}  // namespace accel
