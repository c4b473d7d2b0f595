#include <unistd.h>

#include "base/size.hpp"
#include "host/container.hpp"
#include "oci/spec.hpp"
#include "sys/file.hpp"
#include "sys/mount.hpp"

namespace accel {
namespace {

// Docker: containers/ID/mounts/shm. Podman and CRI-O: ID/userdata/shm. containerd: sandboxes/ID/shm.
std::string owner_id(const std::string& source) {
  const Strings parts = split(source, "/");
  if (parts.size() < 3 || parts.back() != "shm") return {};
  const std::string& parent = parts[parts.size() - 2];
  const std::string& grandparent = parts[parts.size() - 3];
  if (parent == "mounts" || parent == "userdata") return grandparent;
  return grandparent == "sandboxes" ? parent : "";
}

bool is_made_for(const Spec& spec, const Container& container, const std::string& source) {
  constexpr std::size_t kIdLength = 64;
  const std::string id = owner_id(source);
  if (id.size() != kIdLength || !source.starts_with('/')) return false;
  if (container.pod && !container.pod->sandbox_id.empty()) return id == container.pod->sandbox_id;
  // A Podman pod's is its infra container's. Without a network of its own, nothing else has that id.
  if (container.engine == Container::Engine::podman && source.ends_with("/userdata/shm") &&
      !at(spec["annotations"], "io.kubernetes.cri-o.SandboxID").is_null())
    return true;
  // Engines keep a container's other files, such as its hostname, under the same id.
  return has(container.volumes, [&](const Volume& volume) {
    return volume.source != source && volume.source.find("/" + id + "/") != std::string::npos;
  });
}

// Empty unless a tmpfs is mounted at exactly that path. A plain directory there is part of the host's /run.
std::optional<std::uint64_t> bytes_of_tmpfs_at(const std::string& path) {
  const Fd directory = find_directory(path, O_NOFOLLOW);
  if (!directory) return std::nullopt;
  for (const std::string& other : {parent_path(path), std::string("/dev/shm")}) {
    if (const auto hosts = status(other); hosts && hosts->st_dev == status(directory).st_dev)
      return std::nullopt;
  }
  return tmpfs_bytes(directory);
}

}  // namespace

SharedMemory read_shared_memory(const Spec& spec, const Container& container) {
  const auto position = find_shm_mount(spec);
  if (!position) return {};
  const Json& mount = spec["mounts"][*position];
  const auto options = value_at<Strings>(mount, "options");
  if (text_at(mount, "type") == "tmpfs" && !is_bind(mount)) {
    const auto memory = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
    SharedMemory shm{.kind = SharedMemory::Kind::own_tmpfs, .bytes = memory / 2};  // The kernel's default.
    for (const std::string& option : options) {
      shm.has_huge_option |= option.starts_with("huge=");
      if (option.starts_with("size="))
        shm.bytes = parse_size(option.substr(5)).value_or(Size{}).bytes_of(memory);
    }
    if (shm.bytes == 0) shm.bytes = UINT64_MAX;  // It has no limit.
    return shm;
  }
  const std::string source = text_at(mount, "source");
  const auto bytes = is_made_for(spec, container, source) ? bytes_of_tmpfs_at(source) : std::nullopt;
  return bytes ? SharedMemory{SharedMemory::Kind::engine_bind, source, *bytes} : SharedMemory{};
}

}  // namespace accel
