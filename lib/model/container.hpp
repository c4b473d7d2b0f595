#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/inventory.hpp"
#include "model/syscalls.hpp"

namespace accel {

// A container's identity in Kubernetes. A name is empty if the engine does not give it.
struct Pod {
  std::string name_space;
  std::string uid;
  std::string container_name;
  std::string sandbox_id;
  bool is_sandbox = false;
  bool chose_shm_size = false;  // Only CRI-O offers that.
  std::string name;
};

struct SharedMemory {
  enum class Kind {
    foreign,      // None, the host's, or a user's volume.
    own_tmpfs,    // The low-level runtime will mount it for this container.
    engine_bind,  // The engine has mounted it on the host, at `source`, for this container or pod.
  };
  Kind kind = Kind::foreign;
  std::string source;
  std::uint64_t bytes = 0;
  bool has_huge_option = false;  // The user has chosen its huge pages.
};

struct IdRange {
  std::uint32_t container_id = 0;
  std::uint32_t host_id = 0;
  std::uint32_t count = 0;
};

struct Volume {
  std::string source;
  std::string destination;
  bool is_bind = false;  // Otherwise it is a new filesystem, such as a tmpfs.
};

inline constexpr std::array kPlacesForDriver{"/usr", "/usr/bin", "/etc", "/etc/ld.so.cache"};

// What planning needs to know about a container, apart from its variables.
struct Container {
  bool has_spec = false;  // Otherwise only a command line describes it, and its mounts are unknown.
  enum class Engine { other, podman, crio } engine = Engine::other;
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::vector<IdRange> uid_ranges;  // Empty without a user namespace of its own.
  std::vector<IdRange> gid_ranges;
  Strings bounding_capabilities;
  SyscallFilter syscalls;  // Empty if the filter allows by default, or there is none.
  std::optional<std::uint64_t> memlock_limit;
  std::string cpus;         // The set that the engine or scheduler chose, if any.
  std::string cgroup_path;  // As the spec has it.
  enum class Network { hosts, own, joined } network = Network::own;
  std::optional<std::uint64_t> memory_limit;  // Once the facts are gathered, the lowest up the cgroup tree.
  std::optional<std::uint64_t> huge_page_limit;  // For 2 MB pages.
  SharedMemory shm;
  std::vector<Node> listed_nodes;  // For a privileged container, only those that were chosen.
  Strings drm_nodes;               // Every one that its spec lists.
  bool is_privileged = false;
  bool restarts = false;  // It has a restart policy.
  std::vector<Volume> volumes;
  std::string rootfs;              // On the host.
  bool rootfs_is_writable = true;  // Before the low-level runtime applies `root.readonly`.
  // Those of kPlacesForDriver that are on a volume. /usr also counts if it is a link.
  Strings foreign_paths;
  bool has_user_namespace = false;
  bool keeps_host_groups = false;
  bool runs_under_gvisor = false;
  std::optional<Pod> pod;
  Strings vendors_with_hooks;  // Whose own hook is in the spec.

  // For Apptainer, Singularity and enroot.
  bool has_own_dev = true;
  std::string_view how_to_get_own_dev = "add --contain";
  bool has_own_shm = false;  // The other ranks on the node do not see its /dev/shm.
  // What the other ranks on the node take over from the first, as with Pyxis or --sharens.
  enum class Inherited { nothing, mounts, mounts_and_variables } inherited_by_ranks = Inherited::nothing;
  std::string startup_script;  // Where the engine would read one that sets variables. Empty if nowhere.
};

// What planning needs to know about the machine and about this process's place in it.
struct Host {
  std::uint64_t memory = 0;
  std::uint64_t memlock_ceiling = 0;
  std::uint64_t own_memlock = 0;  // What a container inherits.
  bool has_transparent_huge_pages = true;
  bool has_openat2 = true;
  bool has_mount_setattr = true;
  bool is_rootless = false;
  bool has_cgroup_v2 = true;
  Strings lacking_capabilities;  // Those in the settings that we do not have, and so cannot pass on.
};

}  // namespace accel
