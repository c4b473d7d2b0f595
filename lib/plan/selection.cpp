#include "plan/selection.hpp"

#include "model/refusal.hpp"
#include "plan/selector.hpp"

namespace accel {
namespace {

// Longer runs of digits are AMD's ids.
constexpr std::size_t kLongestIndex = 8;

std::string canonical_id(std::string_view spelling) {
  std::string id = lower(spelling);
  if (id.starts_with("0x")) id.erase(2, id.find_first_not_of('0', 2) - 2);
  return id;
}

template <typename Predicate>
Selection devices_where(const Inventory& inventory, Predicate predicate) {
  Selection found;
  for (std::size_t i = 0; i < inventory.devices.size(); ++i) {
    if (predicate(inventory.devices[i])) found.insert(i);
  }
  return found;
}

Selection devices_with_id(const Inventory& inventory, std::string_view id) {
  const std::string wanted = canonical_id(id);
  return devices_where(inventory, [&](const Device& device) {
    return has(device.ids, [&](const std::string& own) { return canonical_id(own) == wanted; });
  });
}

// Resolves the items of one request.
class Chooser {
 public:
  Chooser(const Vendor& vendor, const Request& request, const Inventory& inventory)
      : vendor_(vendor), request_(request), inventory_(inventory) {}

  Selection choose(const Strings& items) {
    for (std::size_t i = 0; i < items.size(); ++i) is_count_ = is_count_ && items[i] == std::to_string(i);
    for (const std::string& item : items) take_item(item);
    return chosen_;
  }

 private:
  void take_item(const std::string& item) {
    const std::size_t dash = item.find('-');
    const auto first = parse_number(item.substr(0, dash));
    const auto last = dash == std::string::npos ? first : parse_number(item.substr(dash + 1));
    if (first && last && (dash != std::string::npos || item.size() <= kLongestIndex)) {
      if (*first > *last) throw Refusal("{}: the range {} runs backwards", describe(request_), excerpt(item));
      // The first absent number ends this, so a huge range costs nothing.
      for (std::uint64_t number = *first; number <= *last; ++number) {
        take(numbered(number), std::to_string(number));
      }
    } else if (const auto address = canonical_pci_address(item)) {
      take(devices_where(inventory_,
                         [&](const Device& d) { return d.pci_address == *address && !d.is_slice; }),
           item);
    } else {
      Selection named = devices_with_id(inventory_, item);
      named.merge(devices_where(inventory_, [&](const Device& d) { return d.is_slice && d.index == item; }));
      take(named, item);
    }
  }

  [[nodiscard]] Selection numbered(std::uint64_t number) const {
    if (is_count_) return number < inventory_.devices.size() ? Selection{number} : Selection{};
    const std::string text = std::to_string(number);
    return devices_where(inventory_, [&](const Device& device) { return number_of(device) == text; });
  }

  [[nodiscard]] const std::string& number_of(const Device& device) const {
    return request_.names_modules ? device.module_id : device.index;
  }

  void take(const Selection& found, const std::string& item) {
    const std::string name =
        fmt::format("{} {} {}", vendor_.title, request_.names_modules ? "module" : "device", excerpt(item));
    if (found.empty()) {
      Strings known;
      for (const Device& device : inventory_.devices) known.push_back(number_of(device));
      Strings hints{known.empty() ? "it has none" : "it has " + excerpt(join(known, ","))};
      if (contains(known, "")) {
        hints = {fmt::format("its driver reports no module ids, so ask with {}", vendor_.devices_variable)};
      }
      append(hints, inventory_.warnings);
      throw Refusal("{}: this host has no {} ({}); choose from `accel-ctk list`", describe(request_), name,
                    join(hints, "; "));
    }
    for (const std::size_t position : found) {
      const Device& device = inventory_.devices[position];
      const std::string& obstacle = device.fault.empty() ? device.withheld : device.fault;
      if (!obstacle.empty()) throw Refusal("{}: {} cannot be used: {}", describe(request_), name, obstacle);
      chosen_.insert(position);
    }
  }

  const Vendor& vendor_;
  const Request& request_;
  const Inventory& inventory_;
  bool is_count_ = request_.may_be_count;
  Selection chosen_;
};

Selection select_all(const Vendor& vendor, const Request& request, const Inventory& inventory,
                     Strings& warnings) {
  const auto is_broken = [](const Device& device) { return !device.fault.empty(); };
  const Selection broken = devices_where(inventory, is_broken);
  for (const std::size_t position : broken) {
    const Device& device = inventory.devices[position];
    const std::string message = fmt::format("{}: {} device {} cannot be used: {}", describe(request),
                                            vendor.title, device.index, device.fault);
    if (broken.size() == inventory.devices.size() && !request.is_default) throw Refusal("{}", message);
    warnings.push_back(message);
  }
  return devices_where(inventory, [&](const Device& d) { return !is_broken(d) && d.withheld.empty(); });
}

}  // namespace

std::string describe(const Request& request) { return request.source + "=" + excerpt(request.text); }

Selection select_requested(const Vendor& vendor, const Request& request, const Inventory& inventory,
                           Strings& warnings) {
  const Selector selector = parse_selector(request.text, vendor.cdi_kind);
  if (inventory.state == Inventory::State::unusable) {
    if (!request.is_default) throw Refusal("{}: {}", describe(request), inventory.fault);
    warnings.push_back(inventory.fault);
    return {};
  }
  if (selector.kind == Selector::Kind::items) {
    return Chooser(vendor, request, inventory).choose(selector.items);
  }
  if (selector.kind != Selector::Kind::all) return {};
  if (inventory.state == Inventory::State::no_hardware && !request.is_default) {
    warnings.push_back(fmt::format("{}: this host has no {} device, so the container gets none",
                                   describe(request), vendor.title));
  }
  return select_all(vendor, request, inventory, warnings);
}

Selection select_allocated(const Vendor& vendor, const Allocation& allocation, const Inventory& inventory) {
  Selection allocated = devices_where(inventory, [&](const Device& device) {
    return !device.nodes.empty() && (contains(allocation.node_numbers, device.nodes.front().number) ||
                                     contains(allocation.node_paths, device.nodes.front().path));
  });
  // Other ids are serial numbers and the like, and their plugins name the nodes as well.
  Strings ids = allocation.ids;
  std::erase_if(ids, [&](const std::string& id) { return !starts_with_any(id, vendor.id_prefixes); });
  Strings no_warnings;
  const Request by_id{.source = allocation.origin, .text = join(ids, ",")};
  if (!ids.empty()) allocated.merge(select_requested(vendor, by_id, inventory, no_warnings));
  // A slice's nodes include its GPU's, which must not make that the whole GPU.
  for (const std::size_t position : Selection(allocated)) {
    const Device& slice = inventory.devices[position];
    std::erase_if(allocated, [&](std::size_t other) {
      return slice.is_slice && !inventory.devices[other].is_slice &&
             inventory.devices[other].pci_address == slice.pci_address;
    });
  }

  if (!allocation.node_paths.empty() && inventory.state == Inventory::State::unusable) {
    throw Refusal("{}: {}", allocation.origin, inventory.fault);
  }
  for (const std::size_t position : allocated) {
    const Device& device = inventory.devices[position];
    if (device.fault.empty()) continue;
    throw Refusal("{}: {} device {} cannot be used: {}", allocation.origin, vendor.title, device.index,
                  device.fault);
  }
  return allocated;
}

}  // namespace accel
