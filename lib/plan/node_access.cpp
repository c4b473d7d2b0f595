#include <set>

#include "base/problem.hpp"
#include "plan/make_plan.hpp"

namespace accel {
namespace {

// How the kernel shows an id that this user namespace does not map.
constexpr std::uint32_t kUnmapped = 65534;

std::optional<std::uint32_t> id_in_container(const std::vector<IdRange>& ranges, std::uint32_t host_id) {
  if (host_id == kUnmapped) return std::nullopt;
  if (ranges.empty()) return host_id;
  for (const IdRange& range : ranges) {
    if (host_id >= range.host_id && host_id - range.host_id < range.count) {
      return range.container_id + (host_id - range.host_id);
    }
  }
  return std::nullopt;
}

bool make_openable(const Node& node, const Container& container, Plan& plan) {
  if (node.is_open_to_all() || container.keeps_host_groups) return true;
  if (id_in_container(container.uid_ranges, node.host_uid) == container.uid) return true;
  const auto group = id_in_container(container.gid_ranges, node.host_gid);
  if (!group || !node.is_open_to_group()) return false;
  const auto is_this_group = [&](const Reasoned<std::uint32_t>& added) { return added.value == *group; };
  if (*group != container.gid && !has(plan.process.groups, is_this_group)) {
    plan.process.groups.push_back({*group, "owns " + node.path});
  }
  return true;
}

// An optional node that is missing or closed is left out, as it is on a host that lacks it.
bool can_be_bound(const Node& node, const Host& host) {
  const bool is_denied = host.is_rootless && node.access != Access::allowed;
  if (node.is_extra || (!node.host_path.empty() && !is_denied)) return !node.host_path.empty() && !is_denied;
  if (node.host_path.empty()) {
    throw Error(
        "{} does not exist on the host or is out of date, and this container can only share the host's nodes",
        node.path)
        .with_remedy("as root, {}", node.how_to_create);
  }
  if (node.access == Access::denied_by_cgroup) throw Error("your device cgroup denies {}", node.path);
  throw Error("you may not open {} (mode {:04o}), and a user namespace shares the host's permissions",
              node.path, node.host_mode)
      .with_remedy("join the group that `ls -l {}` shows, or give the node mode 0666 with a udev rule",
                   node.host_path);
}

}  // namespace

void plan_node_access(const Facts& facts, Plan& plan) {
  const Container& container = facts.container;
  const Host& host = facts.host;
  plan.is_rootless = host.is_rootless;
  plan.nodes_are_bound = host.is_rootless || facts.route.runs_as_caller || container.has_user_namespace;
  std::set<std::string> seen;
  std::vector<Node> kept;
  kept.reserve(plan.nodes.size());
  Strings closed;
  for (Node& node : plan.nodes) {
    if (!seen.insert(node.path).second) continue;
    if (plan.nodes_are_bound && !can_be_bound(node, host)) continue;
    if (plan.nodes_are_bound && !facts.route.runs_as_caller && !make_openable(node, container, plan))
      closed.push_back(node.path);
    kept.push_back(std::move(node));
  }
  plan.nodes = std::move(kept);
  if (closed.empty()) return;
  plan.problems.push_back(
      Problem::warning("the container's user may be unable to open {}: a user namespace shares the host's "
                       "nodes, whose group it does not map",
                       excerpt(join(closed, ", ")))
          .with_remedy("give them mode 0666 with a udev rule{}",
                       container.pod ? "" : ", or use Podman with crun and `--group-add keep-groups`"));
}

}  // namespace accel
