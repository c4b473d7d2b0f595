#include "plan/choose/free_devices.hpp"

#include <map>

namespace accel {
namespace {

// Which group each device is in, at each level. The vendor's own levels come first, and so count most.
class Levels {
 public:
  explicit Levels(const std::vector<Device>& devices) {
    for (std::size_t i = 0; i < devices.front().groups.size(); ++i) {
      add(devices, [&](const Device& device) { return i < device.groups.size() ? device.groups[i] : ""; });
    }
    add(devices, [](const Device& device) {
      return device.place.numa_node ? std::to_string(*device.place.numa_node) : "";
    });
    // The host bridge, and then each switch below it.
    for (const std::size_t depth : {0, 2, 4, 6}) {
      add(devices, [&](const Device& device) {
        return depth + 1 < device.place.path.size() ? device.place.path[depth] : "";
      });
    }
  }

  // How many groups of each level the devices are spread over.
  [[nodiscard]] std::vector<std::size_t> spread(const Selection& chosen) const {
    std::vector<std::size_t> counts;
    for (const Level& level : levels_) {
      std::set<std::size_t> groups;
      for (const std::size_t device : chosen) groups.insert(level.group_of[device]);
      counts.push_back(groups.size());
    }
    return counts;
  }

  // The sizes of the groups that are wholly among `devices`, largest first.
  [[nodiscard]] std::vector<std::size_t> whole_groups(const Selection& devices) const {
    std::vector<std::size_t> sizes;
    for (const Level& level : levels_) {
      for (const Selection& group : level.groups) {
        if (std::includes(devices.begin(), devices.end(), group.begin(), group.end()))
          sizes.push_back(group.size());
      }
    }
    std::sort(sizes.rbegin(), sizes.rend());
    return sizes;
  }

 private:
  struct Level {
    std::vector<Selection> groups;
    std::vector<std::size_t> group_of;
  };

  // A device whose group has no name is alone in one.
  void add(const std::vector<Device>& devices,
           const std::function<std::string(const Device&)>& name_of_group) {
    Level level;
    std::map<std::string, std::size_t> numbers;
    for (std::size_t i = 0; i < devices.size(); ++i) {
      const std::string name = name_of_group(devices[i]);
      const std::size_t number =
          numbers.emplace(name.empty() ? fmt::format("alone {}", i) : name, numbers.size()).first->second;
      level.groups.resize(numbers.size());
      level.groups[number].insert(i);
      level.group_of.push_back(number);
    }
    if (level.groups.size() > 1 && level.groups.size() < devices.size()) levels_.push_back(std::move(level));
  }

  std::vector<Level> levels_;
};

// Every set of `count` devices. Among many, as with partitions, only the runs of neighbours in index order.
std::vector<Selection> candidates_among(const std::vector<std::size_t>& free, std::size_t count) {
  constexpr std::size_t kMostToCombine = 12;
  std::vector<bool> is_taken(free.size());
  std::fill_n(is_taken.begin(), count, true);
  std::vector<Selection> candidates;
  for (bool has_more = true; has_more;) {
    Selection& candidate = candidates.emplace_back();
    for (std::size_t i = 0; i < free.size(); ++i) {
      if (is_taken[i]) candidate.insert(free[i]);
    }
    if (free.size() <= kMostToCombine) {
      has_more = std::prev_permutation(is_taken.begin(), is_taken.end());
    } else {
      has_more = !is_taken.back();
      std::rotate(is_taken.rbegin(), is_taken.rbegin() + 1, is_taken.rend());
    }
  }
  return candidates;
}

// Empty if it is free.
std::string why_not_free(const Device& device) {
  if (const auto& obstacle = device.fault ? device.fault : device.withheld) return obstacle->what;
  if (has(device.nodes,
          [](const Node& node) { return !node.is_extra && node.access == Access::denied_by_cgroup; }))
    return "our cgroup denies it";
  Strings holders;
  for (const Holder& holder : device.holders) holders.push_back(holder.text());
  if (!holders.empty()) return "held by " + join(holders, " and ");
  return device.busy_process.empty() ? "" : "used by process " + device.busy_process;
}

}  // namespace

Selection best_group(const std::vector<Device>& devices, const Selection& free, std::size_t count) {
  const Levels levels(devices);
  const std::vector<Selection> candidates = candidates_among({free.begin(), free.end()}, count);
  const auto left_by = [&](const Selection& chosen) {
    Selection left = free;
    std::erase_if(left, [&](std::size_t device) { return chosen.contains(device); });
    return levels.whole_groups(left);
  };
  return *std::min_element(candidates.begin(), candidates.end(), [&](const Selection& a, const Selection& b) {
    return levels.spread(a) != levels.spread(b) ? levels.spread(a) < levels.spread(b)
                                                : left_by(a) > left_by(b);
  });
}

Selection select_free(const VendorInfo& vendor, const Request& request, const Inventory& inventory) {
  if (inventory.fault) throw Error(inventory.fault->with_prefix(request.source + ": "));
  const std::vector<Device>& devices = inventory.devices;
  // CUDA cannot use a slice together with another device, so slices count only where there is nothing else.
  const bool has_whole =
      has(devices, [&](const Device& device) { return !device.is_slice && !is_sliced(device, devices); });
  Selection free;
  Selection own;
  std::map<std::string, Strings> taken;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (devices[i].is_held_by_us) own.insert(i);
    if (is_sliced(devices[i], devices) || (has_whole && devices[i].is_slice)) continue;
    const std::string why = why_not_free(devices[i]);
    if (why.empty()) free.insert(i);
    if (!why.empty()) taken[why].push_back(devices[i].index);
  }
  if (own.size() == request.count) return own;
  Selection earlier = free;
  std::erase_if(earlier, [&](std::size_t i) { return !devices[i].was_ours; });
  if (earlier.size() == request.count) return earlier;
  if (free.size() >= request.count) return best_group(devices, free, request.count);
  Strings reasons;
  for (const auto& [why, indices] : taken) reasons.push_back(fmt::format("{}: {}", join(indices, ","), why));
  std::sort(reasons.begin(), reasons.end());
  throw Error("{}: {} of this host's {} devices {} free{}", request.source,
              free.empty() ? "none" : fmt::format("only {}", free.size()), vendor.title,
              free.size() > 1 ? "are" : "is", reasons.empty() ? "" : " (" + join(reasons, "; ") + ")")
      .with_remedy("ask for fewer, or wait; `accel-ctk ps` shows who has what");
}

}  // namespace accel
