#include "inject/live_writer.hpp"

#include <sys/resource.h>
#include <sys/sysmacros.h>

#include "base/problem.hpp"
#include "inject/device_cgroup.hpp"
#include "inject/own_tmpfs.hpp"
#include "inject/steps.hpp"
#include "sys/child.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/mount.hpp"

namespace accel {
namespace {

using Reach = Tree::Reach;

dev_t number_of(const Node& node) { return makedev(node.number.major, node.number.minor); }

bool is_node(const Fd& file, const Node& node) {
  return file && S_ISCHR(status(file).st_mode) && status(file).st_rdev == number_of(node);
}

// A node that the low-level runtime or an earlier run of the hook made for this container. Empty if it is
// bound from the host.
Fd find_own_node(const Node& node, const LiveContainer& container) {
  const auto& dev = container.own_dev();
  Fd file = dev ? dev->find(below_dev(node.path), Reach::own_mount) : Fd();
  return is_node(file, node) ? std::move(file) : Fd();
}

bool is_open_to_all(const Fd& node) { return (status(node).st_mode & kAnyUser) == kAnyUser; }

// A node that any user may open came from an earlier run of the hook, together with its cgroup rule.
std::vector<DeviceNumber> nodes_without_rule(const Plan& plan, const LiveOptions& options,
                                             const LiveContainer& container) {
  std::vector<DeviceNumber> numbers;
  for (const Node& node : plan.nodes) {
    const Fd own = find_own_node(node, container);
    if (!contains(options.allowed_already, node.number) && (!own || !is_open_to_all(own)))
      numbers.push_back(node.number);
  }
  return numbers;
}

void grow_own_shm(const Plan& plan, const LiveContainer& container) try {
  if (!plan.shm_bytes && !plan.shm_huge_pages) return;
  const Fd shm = container.rootfs().find("/dev/shm", Reach::no_symlinks);
  for (const Problem& warning : grow_shm(shm, container.own_tmpfs(), plan)) container.warn(warning);
} catch (const SystemError& error) {
  container.warn(error.as_warning().with_suffix(", so jobs that fill it will die of SIGBUS"));
}

// A mount is cloned in the host's mount namespace, and attached in the container's.
struct DetachedMount {
  std::string destination;
  Fd mount;  // Empty for a node that we make.
  dev_t number = 0;
  bool replaces_node = false;  // One from CDI or `--device`, which has the host's mode.
};

std::vector<DetachedMount> detach_nodes(const Plan& plan, const LiveContainer& container) {
  std::vector<DetachedMount> nodes;
  for (const Node& node : plan.nodes) {
    const Fd own = find_own_node(node, container);
    if (own ? is_open_to_all(own) : is_node(container.rootfs().find(node.path), node)) continue;
    nodes.push_back({node.path, plan.nodes_are_bound ? clone_mount(node.host_path) : Fd(), number_of(node),
                     static_cast<bool>(own)});
  }
  return nodes;
}

std::vector<DetachedMount> detach_mounts(const std::vector<Mount>& mounts) {
  std::vector<DetachedMount> held;
  for (const Mount& mount : mounts) {
    held.push_back({mount.destination, clone_mount(mount.source)});
    limit_mount(held.back().mount, {.read_only = !mount.is_writable, .no_exec = mount.is_writable},
                mount.source);
  }
  return held;
}

void attach(const DetachedMount& held, const Tree& root, const std::string& path) {
  attach_mount(held.mount, root.make_mount_point(path, S_ISDIR(status(held.mount).st_mode)),
               held.destination);
}

const Tree& require_own_dev(const LiveContainer& container, const std::string& path) {
  const auto& dev = container.own_dev();
  if (!dev) throw Error("cannot create {}: the container's /dev is not its own", path);
  return *dev;
}

void create_node(const DetachedMount& node, const LiveContainer& container) {
  const Tree& dev = require_own_dev(container, node.destination);
  const std::string path = below_dev(node.destination);
  if (node.mount) return attach(node, dev, path);
  const Fd directory = dev.make_directories(parent_path(path));
  const std::string name = file_name(path);
  if (node.replaces_node) check(::unlinkat(directory.get(), name.c_str(), 0), "replace", node.destination);
  check(::mknodat(directory.get(), name.c_str(), S_IFCHR | kAnyUser, node.number), "create",
        node.destination);
}

void mount_private_directory(const std::string& path, const std::string& label,
                             const LiveContainer& container) {
  const DetachedMount tmpfs{path, new_tmpfs(label)};
  if (path == kPrivateDirectoryInDev) {
    attach(tmpfs, require_own_dev(container, path), below_dev(path));
  } else if (link_target(file_name(path), container.rootfs().find(parent_path(path) + "/.").get())) {
    refuse_link_at(path);
  } else {
    attach(tmpfs, container.rootfs(), path);
  }
}

void attach_if_possible(const DetachedMount& held, const LiveContainer& container) {
  const Fd present = container.rootfs().find(held.destination);
  if (present && is_same_file(status(present), status(held.mount)))
    return;  // From an earlier run of the hook.
  try {
    const auto place = container.find_in_own_tmpfs(held.destination);
    attach(held, place ? place->tree : container.rootfs(), place ? place->path : held.destination);
  } catch (const SystemError& error) {
    // EXDEV: it would land on a volume.
    if (error.code != EXDEV) container.warn(error.as_warning());
  }
}

// Enters the container's namespaces, and may drop capabilities, so call it in a child.
void add_nodes_and_files(const Plan& plan, const LiveOptions& options, LiveContainer& container) {
  const Steps& steps = plan.steps;
  const bool needs_files = steps.changes_container_files() && !steps_are_done(steps, container);
  const ImageReport image = needs_files ? read_image(steps, container) : ImageReport{};
  const HostFiles files = needs_files ? take_host_files(steps, true) : HostFiles{};
  const std::vector<DetachedMount> nodes = detach_nodes(plan, container);
  const std::vector<DetachedMount> mounts = detach_mounts(plan.mounts);
  container.namespaces().enter_user_and_mount();

  for (const DetachedMount& node : nodes) create_node(node, container);
  for (const DetachedMount& mount : mounts) attach_if_possible(mount, container);
  if (!needs_files) return;
  mount_private_directory(steps.directory, options.selinux_label, container);
  run_file_steps(steps, files, image, container);
}

// The container's first process has not run its program yet, and passes the limit on to it.
void raise_memlock(std::uint64_t bytes, const LiveContainer& container) {
  const rlimit limit{bytes, bytes};
  if (container.pid() == 0 || ::prlimit(container.pid(), RLIMIT_MEMLOCK, &limit, nullptr) == 0) return;
  const SystemError error("raise the container's limit on locked memory", errno, "pass --ulimit memlock=-1");
  // With a lower ceiling we lack CAP_SYS_RESOURCE, and the container has inherited that ceiling from the
  // engine.
  if (bytes == RLIM_INFINITY) container.warn(error.as_warning());
}

}  // namespace

void apply_to_live_container(const Plan& plan, const LiveOptions& options, LiveContainer& container) {
  // A user's hook has no privilege until it is inside.
  if (::geteuid() != 0) container.namespaces().enter_user_and_mount();

  if (options.edits_cgroup) {
    for (const Problem& warning :
         allow_devices(container.pid(), nodes_without_rule(plan, options, container)))
      container.warn(warning);
  }
  if (plan.process.memlock) raise_memlock(plan.process.memlock->value, container);
  add_ports(plan.steps.ports, container);
  // add_nodes_and_files drops privileges that growing /dev/shm needs, so it runs in a child.
  run_in_child("the hook's process in the container", [&](int /*reply*/) {
    add_nodes_and_files(plan, options, container);
    return Reply{};
  });
  grow_own_shm(plan, container);  // Last, because it cannot be undone.
}

}  // namespace accel
