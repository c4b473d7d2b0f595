#include <deque>
#include <map>

#include "host/container.hpp"
#include "host/hardware/devices.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

// The container's mounts as the low-level runtime will lay them out. A link in the image or in a volume can
// move a later volume anywhere.
class MountTable {
 public:
  explicit MountTable(const Container& container) : mounts_{{container.rootfs, "", true}} {
    for (const Volume& volume : container.volumes) {
      mounts_.push_back({volume.source, after_links(volume.destination), volume.is_bind});
      last_at_[mounts_.back().destination] = mounts_.size() - 1;
    }
  }

  // Empty for a path on a new filesystem, such as the container's own /dev.
  [[nodiscard]] std::optional<std::string> host_path(const std::string& path) const {
    const Volume& mount = mount_of(path);
    return mount.is_bind ? std::optional(mount.source + path.substr(mount.destination.size())) : std::nullopt;
  }

  [[nodiscard]] const Volume& mount_of(const std::string& path) const {
    std::size_t last = 0;
    for (std::size_t end = 0; end <= path.size(); ++end) {
      if (end < path.size() && path[end] != '/') continue;
      if (const auto found = last_at_.find(std::string_view(path).substr(0, end)); found != last_at_.end())
        last = std::max(last, found->second);
    }
    return mounts_[last];
  }

  [[nodiscard]] std::string after_links(const std::string& path) const {
    constexpr int kMostLinks = 255;  // As in runc, which refuses the container after that.
    constexpr int kMostNames = 2048;
    const Strings first = split(path, "/");
    std::deque<std::string> parts(first.begin(), first.end());
    std::string resolved;
    for (int links = 0, names = 0; !parts.empty() && links <= kMostLinks;) {
      if (++names > kMostNames)
        throw Error("the image's links at {} lead through more than {} names", excerpt(path), kMostNames);
      const std::string part = std::move(parts.front());
      parts.pop_front();
      if (part == "..") resolved.erase(std::min(resolved.rfind('/'), resolved.size()));
      if (part == "." || part == "..") continue;
      const auto on_host = host_path(resolved + "/" + part);
      const bool is_mount_point = mount_of(resolved + "/" + part).destination == resolved + "/" + part;
      const auto target = on_host && !is_mount_point ? link_target(*on_host) : std::nullopt;
      if (!target) {
        resolved += "/" + part;
        continue;
      }
      ++links;
      if (target->starts_with('/')) resolved.clear();
      const Strings more = split(*target, "/");
      parts.insert(parts.begin(), more.begin(), more.end());
    }
    return resolved;
  }

 private:
  std::vector<Volume> mounts_;                               // The first is the root filesystem.
  std::map<std::string, std::size_t, std::less<>> last_at_;  // Positions in it, by destination.
};

}  // namespace

Strings read_foreign_paths(const Container& container) {
  const MountTable table(container);
  Strings foreign;
  for (const std::string path : kPlacesForDriver) {
    // A cache that is a link is replaced, and not followed.
    const std::string real =
        path == "/etc/ld.so.cache" ? table.after_links("/etc") + "/ld.so.cache" : table.after_links(path);
    if (!table.mount_of(real).destination.empty() || (path == "/usr" && real != path))
      foreign.push_back(path);
  }
  return foreign;
}

void leave_nodes_to_volumes(const Container& container, std::vector<Node>& nodes) {
  if (nodes.empty() || !has(container.volumes, std::mem_fn(&Volume::is_bind))) return;
  const MountTable table(container);
  const auto is_hidden = [&](Node& node) {
    const Volume& mount = table.mount_of(node.path);
    if (!mount.is_bind || mount.destination.empty()) return false;
    const auto mounted = find_node("/", table.host_path(node.path).value_or(""));
    node.is_on_volume = mounted && mounted->number == node.number;
    if (node.is_on_volume || node.is_extra) return !node.is_on_volume;
    throw Error("the volume at {} hides {}, and we make no node in a volume", excerpt(mount.destination),
                node.path)
        .with_remedy("remove that volume{}{}", node.how_to_create.empty() ? "" : ", or as root ",
                     node.how_to_create);
  };
  std::vector<Node> kept;
  for (Node& node : nodes) {
    if (!is_hidden(node)) kept.push_back(std::move(node));
  }
  nodes = std::move(kept);
}

}  // namespace accel
