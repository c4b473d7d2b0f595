#include "plan/choose/selection.hpp"

#include "plan/request_grammar.hpp"

namespace accel {
namespace {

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

// Resolves the names of one request.
class Resolver {
 public:
  Resolver(const VendorInfo& vendor, const Request& request, const Inventory& inventory)
      : vendor_(vendor), request_(request), inventory_(inventory) {}

  Selection resolve() {
    const std::vector<DeviceName>& names = request_.names;
    for (std::size_t i = 0; i < names.size(); ++i)
      is_count_ = is_count_ && names[i].text == std::to_string(i);
    for (const DeviceName& name : names) take_name(name);
    return chosen_;
  }

 private:
  void take_name(const DeviceName& name) {
    if (name.kind == DeviceName::Kind::numbers) {
      if (name.first > name.last)
        throw Error("{}: the range {} runs backwards", request_.source, excerpt(name.text));
      // The first absent number throws, so a huge range costs nothing.
      for (std::uint64_t number = name.first; number <= name.last; ++number)
        take(numbered(number), std::to_string(number));
    } else if (name.kind == DeviceName::Kind::pci_address) {
      take(devices_where(inventory_,
                         [&](const Device& d) { return d.pci_address == name.text && !d.is_slice; }),
           name.text);
    } else {
      Selection named = devices_with_id(inventory_, name.text);
      named.merge(devices_where(
          inventory_, [&](const Device& d) { return d.is_slice && d.has_index && d.index == name.text; }));
      take(named.empty() ? abbreviated(name.text) : named, name.text);
    }
  }

  // Swarm clusters advertise the first part of a UUID. It counts if only one device starts like that.
  [[nodiscard]] Selection abbreviated(const std::string& id) const {
    constexpr std::size_t kShortest = 12;  // "GPU-" and the first group of digits.
    const Selection found = devices_where(inventory_, [&](const Device& device) {
      return !vendor_.id_prefixes.empty() && id.size() >= kShortest && !device.ids.empty() &&
             lower(device.ids.front()).starts_with(lower(id));
    });
    return found.size() == 1 ? found : Selection{};
  }

  [[nodiscard]] Selection numbered(std::uint64_t number) const {
    if (is_count_) return number < inventory_.devices.size() ? Selection{number} : Selection{};
    const std::string text = std::to_string(number);
    return devices_where(inventory_, [&](const Device& device) { return number_of(device) == text; });
  }

  [[nodiscard]] const std::string& number_of(const Device& device) const {
    return request_.names_modules ? device.module_id : device.index;
  }

  [[nodiscard]] std::string what_the_host_has() const {
    Strings known;
    for (const Device& device : inventory_.devices) known.push_back(number_of(device));
    Strings hints{known.empty() ? "it has none" : "it has " + excerpt(join(known, ","))};
    if (contains(known, ""))
      hints = {fmt::format("its driver reports no module ids, so ask with {}", vendor_.devices_variable)};
    append(hints, texts_of(inventory_.problems));
    return join(hints, "; ");
  }

  void take(const Selection& found, const std::string& item) {
    const std::string name =
        fmt::format("{} {} {}", vendor_.title, request_.names_modules ? "module" : "device", excerpt(item));
    if (found.empty()) {
      throw Error("{}: this host has no {} ({})", request_.source, name, what_the_host_has())
          .with_remedy("choose from `accel-ctk list`");
    }
    for (const std::size_t position : found) {
      const Device& device = inventory_.devices[position];
      if (const auto& obstacle = device.fault ? device.fault : device.withheld) {
        throw Error(obstacle->with_prefix(fmt::format("{}: {} cannot be used: ", request_.source, name)));
      }
      chosen_.insert(position);
    }
  }

  const VendorInfo& vendor_;
  const Request& request_;
  const Inventory& inventory_;
  bool is_count_ = request_.may_be_count;
  Selection chosen_;
};

Problem fault_of(const VendorInfo& vendor, const Device& device, const std::string& source) {
  return device.fault->with_prefix(
      fmt::format("{}: {} device {} cannot be used: ", source, vendor.title, device.index));
}

Selection select_all(const VendorInfo& vendor, const Request& request, const Inventory& inventory,
                     Problems& problems) {
  const Selection broken =
      devices_where(inventory, [](const Device& device) { return device.fault.has_value(); });
  for (const std::size_t position : broken) {
    const Error fault(fault_of(vendor, inventory.devices[position], request.source));
    if (broken.size() == inventory.devices.size() && !request.is_default && !request.is_optional)
      throw Error(fault);
    problems.push_back(fault.as_warning());
  }
  // NVIDIA's tools leave out a display adapter, and AMD's keep an integrated GPU.
  const bool keeps_display = !has_accelerator(inventory.devices);
  return devices_where(inventory, [&](const Device& device) {
    return !device.fault && !device.withheld && (keeps_display || device.kind != Device::Kind::display);
  });
}

}  // namespace

Selection select_requested(const VendorInfo& vendor, const Request& request, const Inventory& inventory,
                           Problems& problems) {
  if (inventory.fault) {
    if (!request.is_default && !request.is_optional)
      throw Error(inventory.fault->with_prefix(request.source + ": "));
    problems.push_back(Error(*inventory.fault).as_warning());
    return {};
  }
  if (request.kind == Request::Kind::listed && inventory.is_indivisible) {
    if (request.names.size() > 1 || request.names.front().text != "0") {
      problems.push_back(Problem::warning(
          "{}: the container gets every {} device, because one node serves them all on this host",
          request.source, vendor.title));
    }
    return select_all(vendor, request, inventory, problems);
  }
  if (request.kind == Request::Kind::listed) return Resolver(vendor, request, inventory).resolve();
  if (request.kind != Request::Kind::all) return {};
  if (inventory.state == Inventory::State::no_hardware && !request.is_default) {
    problems.push_back(Problem::warning("{}: this host has no {} device, so the container gets none",
                                        request.source, vendor.title));
  }
  return select_all(vendor, request, inventory, problems);
}

Strings mark_excluded(const VendorInfo& vendor, const VendorSettings& settings, Inventory& inventory) {
  Strings unmatched;
  for (const std::string& name : settings.exclude) {
    Selection named = devices_with_id(inventory, name);
    named.merge(devices_where(
        inventory, [&](const Device& device) { return device.pci_address == canonical_pci_address(name); }));
    if (named.empty()) unmatched.push_back(name);
    for (const std::size_t position : Selection(named)) {
      const Device& whole = inventory.devices[position];
      named.merge(devices_where(inventory, [&](const Device& other) {
        return !whole.is_slice && other.is_slice && other.pci_address == whole.pci_address;
      }));
    }
    for (const std::size_t position : named) {
      inventory.devices[position].is_excluded = true;
      inventory.devices[position].withheld =
          Problem::warning("the setting {}.exclude has taken it out of service", vendor.name);
    }
  }
  return unmatched;
}

Strings mark_kept_for_names(const VendorInfo& vendor, const VendorSettings& settings, Inventory& inventory) {
  Strings unmatched;
  for (const DeviceName& name : parse_request(vendor, "", join(settings.keep_for_named, ",")).names) {
    Selection named = devices_with_id(inventory, name.text);
    named.merge(devices_where(inventory, [&](const Device& device) {
      const auto index = parse_number(device.index);
      const bool is_in_range =
          name.kind == DeviceName::Kind::numbers && index >= name.first && index <= name.last;
      return is_in_range || device.pci_address == name.text || device.index == name.text;
    }));
    if (named.empty()) unmatched.push_back(name.text);
    for (const std::size_t position : named) inventory.devices[position].is_kept_for_names = true;
  }
  return unmatched;
}

Selection select_allocated(const VendorInfo& vendor, const Allocation& allocation,
                           const Inventory& inventory) {
  Selection allocated = devices_where(inventory, [&](const Device& device) {
    return !device.nodes.empty() && (contains(allocation.node_numbers, device.nodes.front().number) ||
                                     contains(allocation.node_paths, device.nodes.front().path));
  });
  const Request named{.kind = allocation.is_every_device ? Request::Kind::all : Request::Kind::listed,
                      .names = allocation.names,
                      .source = allocation.origin};
  Problems none;
  if (allocation.is_every_device || !named.names.empty())
    allocated.merge(select_requested(vendor, named, inventory, none));
  // A slice's nodes include its GPU's node, which must not count as an allocation of the whole GPU.
  for (const std::size_t position : Selection(allocated)) {
    const Device& slice = inventory.devices[position];
    std::erase_if(allocated, [&](std::size_t other) {
      return slice.is_slice && !inventory.devices[other].is_slice &&
             inventory.devices[other].pci_address == slice.pci_address;
    });
  }

  if (!allocation.node_paths.empty() && inventory.fault)
    throw Error(inventory.fault->with_prefix(allocation.origin + ": "));
  for (const std::size_t position : allocated) {
    if (inventory.devices[position].fault)
      throw Error(fault_of(vendor, inventory.devices[position], allocation.origin));
    if (const Device& device = inventory.devices[position]; device.is_excluded && device.withheld) {
      const Error refusal(device.withheld->with_prefix(
          fmt::format("{}: {} device {} cannot be used: ", allocation.origin, vendor.title, device.index)));
      if (allocation.is_scheduled) throw Error(refusal);
      throw refusal.with_remedy("have root run `accel-ctk cdi generate`, so that `all` leaves it out");
    }
  }
  return allocated;
}

}  // namespace accel
