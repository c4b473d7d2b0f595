#include "oci/shm_mount.hpp"

#include <fcntl.h>

#include "model/size.hpp"
#include "sys/error.hpp"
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

bool is_made_for(const Container& container, const std::string& source) {
  constexpr std::size_t kIdLength = 64;
  const std::string id = owner_id(source);
  if (id.size() != kIdLength || !source.starts_with('/')) return false;
  if (container.pod && !container.pod->sandbox_id.empty()) return id == container.pod->sandbox_id;
  // Engines keep a container's other files, such as its hostname, under the same id.
  return has(container.volumes, [&](const Volume& volume) {
    return volume.source != source && volume.source.find("/" + id + "/") != std::string::npos;
  });
}

std::optional<std::uint64_t> private_tmpfs_bytes(const Fd& shm) {
  const auto hosts = status("/dev/shm");
  if (!shm || (hosts && hosts->st_dev == status(shm).st_dev)) return std::nullopt;
  return tmpfs_bytes(shm);
}

}  // namespace

std::string destination_of(const Json& mount) {
  std::string path;
  for (const std::string& part : split(text_at(mount, "destination"), "/")) {
    if (part == "..") {
      path.resize(path.empty() ? 0 : path.rfind('/'));
    } else if (part != ".") {
      path.append("/").append(part);
    }
  }
  return path.empty() ? "/" : path;
}

bool is_bind(const Json& mount) {
  const auto is_bind_word = [](const Json& word) {
    return word.is_string() &&
           (word.get_ref<const std::string&>() == "bind" || word.get_ref<const std::string&>() == "rbind");
  };
  return is_bind_word(at(mount, "type")) || has(at(mount, "options"), is_bind_word);
}

std::optional<std::size_t> find_shm_mount(const Spec& spec) {
  const Json& mounts = spec["mounts"];
  for (std::size_t i = mounts.size(); i-- > 0;) {
    const std::string destination = destination_of(mounts.at(i));
    if (destination == "/dev/shm") return i;
    if (destination == "/dev") break;
  }
  return std::nullopt;
}

SharedMemory read_shared_memory(const Spec& spec, const Container& container) {
  const auto position = find_shm_mount(spec);
  if (!position) return {};
  const Json& mount = spec["mounts"][*position];
  const auto options = value_at<Strings>(mount, "options");
  if (text_at(mount, "type") == "tmpfs" && !is_bind(mount)) {
    SharedMemory shm{SharedMemory::Kind::own_tmpfs};
    for (const std::string& option : options) {
      if (option.starts_with("size=")) shm.bytes = parse_size(option.substr(5)).value_or(Size{}).bytes_of(0);
    }
    return shm;
  }
  const std::string source = text_at(mount, "source");
  const auto bytes =
      is_made_for(container, source) ? private_tmpfs_bytes(open_engine_shm(source)) : std::nullopt;
  return bytes ? SharedMemory{SharedMemory::Kind::engine_bind, source, *bytes} : SharedMemory{};
}

Fd open_engine_shm(const std::string& source) {
  return Fd(::open(source.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

Strings grow_shm(const std::function<Fd()>& find_shm, std::uint64_t bytes) try {
  const Fd shm = find_shm();
  // A size of 0 is a tmpfs without a limit.
  const std::uint64_t current = private_tmpfs_bytes(shm).value_or(0);
  if (current != 0 && current < bytes) resize_tmpfs(shm, bytes, "/dev/shm");
  return {};
} catch (const SystemError& error) {
  return {std::string(error.what()) + "; jobs that fill it will die of SIGBUS"};
}

}  // namespace accel
