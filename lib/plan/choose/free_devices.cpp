#include "plan/choose/free_devices.hpp"

#include <compare>
#include <map>

namespace accel {
namespace {

// How close the devices are to each other. The vendor's own groups count most, then direct links, and then
// the NUMA node and the PCI tree.
class Levels {
 public:
  explicit Levels(const std::vector<Device>& devices) {
    for (std::size_t i = 0; i < devices.front().groups.size(); ++i) {
      add(devices, [&](const Device& device) { return i < device.groups.size() ? device.groups[i] : ""; });
    }
    vendors_levels_ = levels_.size();
    for (const Device& from : devices) {
      std::vector<bool>& row = is_linked_.emplace_back();
      for (const Device& to : devices)
        row.push_back(from.pci_address == to.pci_address || contains(from.linked_to, to.pci_address));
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

  [[nodiscard]] std::size_t pairs_without_link(const Selection& devices) const {
    std::size_t count = 0;
    for (const std::size_t from : devices) {
      for (const std::size_t to : devices) count += from < to && !is_linked_[from][to] ? 1 : 0;
    }
    return count;
  }

  // How many groups of each level the devices are spread over, and how many links they lack. Less is better.
  [[nodiscard]] std::vector<std::size_t> spread(const Selection& chosen) const {
    std::vector<std::size_t> counts;
    for (const Level& level : levels_) {
      std::set<std::size_t> groups;
      for (const std::size_t device : chosen) groups.insert(level.group_of[device]);
      counts.push_back(groups.size());
    }
    counts.insert(counts.begin() + static_cast<std::ptrdiff_t>(vendors_levels_), pairs_without_link(chosen));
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
  std::size_t vendors_levels_ = 0;
  std::vector<std::vector<bool>> is_linked_;
};

// Every set of `count` devices. Among many, as with partitions, only the runs of neighbours in index order.
std::vector<Selection> candidates_among(const std::vector<std::size_t>& free, std::size_t count) {
  const std::size_t most_to_combine = count <= 4 ? 16 : 12;  // Under 2,000 sets.
  std::vector<bool> is_taken(free.size());
  std::fill_n(is_taken.begin(), count, true);
  std::vector<Selection> candidates;
  for (bool has_more = true; has_more;) {
    Selection& candidate = candidates.emplace_back();
    for (std::size_t i = 0; i < free.size(); ++i) {
      if (is_taken[i]) candidate.insert(free[i]);
    }
    if (free.size() <= most_to_combine) {
      has_more = std::prev_permutation(is_taken.begin(), is_taken.end());
    } else {
      has_more = !is_taken.back();
      std::rotate(is_taken.rbegin(), is_taken.rbegin() + 1, is_taken.rend());
    }
  }
  return candidates;
}

// Why it is never the answer to free:N on this host, however idle it is.
std::string why_passed_over(const Device& device, const std::vector<Device>& all) {
  if (is_sliced(device, all)) return "cut into slices";
  if (device.is_kept_for_names) return "kept for requests by name";
  if (device.kind != Device::Kind::accelerator && has_accelerator(all))
    return device.kind == Device::Kind::display ? "a display adapter" : "an integrated GPU";
  // CUDA cannot use a slice together with another device.
  const auto is_whole = [&](const Device& other) {
    return !other.is_slice && !is_sliced(other, all) && other.kind == Device::Kind::accelerator &&
           other.why_unfit.empty();
  };
  return device.is_slice && has(all, is_whole) ? "a slice, beside whole GPUs" : "";
}

std::string why_never_free(const Device& device, const std::vector<Device>& all) {
  if (std::string why = why_passed_over(device, all); !why.empty()) return why;
  if (const auto& obstacle = device.fault ? device.fault : device.withheld) return obstacle->what;
  const auto is_denied = [](const Node& node) {
    return !node.is_extra && node.access == Access::denied_by_cgroup;
  };
  return has(device.nodes, is_denied) ? "our cgroup denies it" : "";
}

std::string why_taken(const Device& device) {
  const std::size_t holders = device.holders.size();
  if (holders > 0)
    return "held by " + device.holders.front().text() +
           (holders > 1 ? fmt::format(" and {} more", holders - 1) : "");
  return device.busy_processes.empty() ? device.why_unfit
                                       : "used by process " + device.busy_processes.front();
}

template <typename Predicate>
Selection those_of(Selection selection, const std::vector<Device>& devices, Predicate predicate) {
  std::erase_if(selection, [&](std::size_t i) { return !std::invoke(predicate, devices[i]); });
  return selection;
}

Selection all_of(const std::vector<Device>& devices) {
  Selection all;
  for (std::size_t i = 0; i < devices.size(); ++i) all.insert(i);
  return all;
}

// What the container had before, or else the best group, if it can be one whose ports nobody uses.
Selection best_of(const std::vector<Device>& devices, const Selection& free, std::size_t count) {
  if (count == 0) return {};
  if (Selection earlier = those_of(free, devices, &Device::was_ours); earlier.size() == count) return earlier;
  const Selection with_ports = those_of(free, devices, std::not_fn(&Device::has_ports_in_use));
  return best_group(devices, with_ports.size() >= count ? with_ports : free, count);
}

// `possible` is how many the request could get if every other job ended.
[[noreturn]] void refuse(const VendorInfo& vendor, const Request& request, const Inventory& inventory,
                         const Selection& free, std::size_t possible) {
  std::map<std::string, Strings> taken;
  for (std::size_t i = 0; i < inventory.devices.size(); ++i) {
    const Device& device = inventory.devices[i];
    if (!free.contains(i)) taken[why_not_free(device, inventory.devices)].push_back(device.index);
  }
  Strings reasons;
  for (const auto& [why, indices] : taken) reasons.push_back(fmt::format("{}: {}", join(indices, ","), why));
  std::sort(reasons.begin(), reasons.end());
  append(reasons, texts_of(inventory.problems));
  const Problem problem = Problem::warning("{}: {} of this host's {} devices {} free{}", request.source,
                                           free.empty() ? "none" : fmt::format("only {}", free.size()),
                                           vendor.title, free.size() > 1 ? "are" : "is",
                                           reasons.empty() ? "" : " (" + join(reasons, "; ") + ")");
  if (possible == 0) throw Error(problem.with_remedy("see `accel-ctk list`"));
  if (possible < request.count) throw Error(problem.with_remedy("ask for at most {}", possible));
  throw Unavailable(problem.with_remedy(
      "{}queue with `accel-ctk wait free:{} -- COMMAND`{}; `accel-ctk ps` shows who has what",
      free.empty() ? "" : "ask for fewer, or ", request.count,
      request.kind == Request::Kind::count ? fmt::format(" and --gpus device=free:{}", request.count) : ""));
}

Selection candidates_of(const std::vector<Device>& devices) {
  return those_of(all_of(devices), devices,
                  [&](const Device& device) { return why_never_free(device, devices).empty(); });
}

}  // namespace

std::string why_not_free(const Device& device, const std::vector<Device>& all) {
  const std::string why = why_never_free(device, all);
  return why.empty() ? why_taken(device) : why;
}

Selection best_group(const std::vector<Device>& devices, const Selection& free, std::size_t count) {
  const Levels levels(devices);
  const std::vector<Selection> candidates = candidates_among({free.begin(), free.end()}, count);
  const auto left_by = [&](const Selection& chosen) {
    Selection left = free;
    std::erase_if(left, [&](std::size_t device) { return chosen.contains(device); });
    return std::pair(-static_cast<std::ptrdiff_t>(levels.pairs_without_link(left)),
                     levels.whole_groups(left));
  };
  return *std::min_element(candidates.begin(), candidates.end(), [&](const Selection& a, const Selection& b) {
    const auto order = levels.spread(a) <=> levels.spread(b);
    return std::is_neq(order) ? std::is_lt(order) : left_by(a) > left_by(b);
  });
}

Selection select_free(const VendorInfo& vendor, const Request& request, const Inventory& inventory,
                      Selection shared) {
  if (inventory.fault) throw Error(inventory.fault->with_prefix(request.source + ": "));
  const std::vector<Device>& devices = inventory.devices;
  if (Selection own = those_of(all_of(devices), devices, &Device::is_held_by_us); own.size() == request.count)
    return own;
  const Selection candidates = candidates_of(devices);
  Selection free =
      those_of(candidates, devices, [](const Device& device) { return why_taken(device).empty(); });
  std::erase_if(free, [&](std::size_t i) { return shared.contains(i); });
  if (free.size() + shared.size() >= request.count) {
    shared.merge(best_of(devices, free, request.count - shared.size()));
    return shared;
  }
  free.merge(shared);
  refuse(vendor, request, inventory, free, those_of(candidates, devices, [](const Device& d) {
                                             return d.why_unfit.empty() || !d.holders.empty();
                                           }).size());
}

Selection select_counted(const VendorInfo& vendor, const Request& request, const Inventory& inventory,
                         bool is_exclusive) {
  if (inventory.fault) throw Error(inventory.fault->with_prefix(request.source + ": "));
  const std::vector<Device>& devices = inventory.devices;
  if (Selection own = those_of(all_of(devices), devices, &Device::is_held_by_us); own.size() == request.count)
    return own;
  const Selection candidates = candidates_of(devices);
  const Selection allowed = those_of(candidates, devices, [&](const Device& device) {
    return device.why_unfit.empty() &&
           !has(device.holders, [&](const Holder& holder) { return is_exclusive || holder.has_reserved_it; });
  });
  if (allowed.size() < request.count) refuse(vendor, request, inventory, allowed, candidates.size());
  std::map<std::size_t, Selection> by_holders;
  for (const std::size_t i : allowed) by_holders[devices[i].holders.size()].insert(i);
  Selection chosen;
  for (const auto& [holders, equals] : by_holders)
    chosen.merge(best_of(devices, equals, std::min(equals.size(), request.count - chosen.size())));
  return chosen;
}

}  // namespace accel
