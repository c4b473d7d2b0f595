#include "plan/choose/choose.hpp"
#include "plan/choose/free_devices.hpp"
#include "plan/choose/rules.hpp"

namespace accel {
namespace {

// As in "this host's NVIDIA devices have 40 GiB or 80 GiB".
std::string sizes_that_exist(const VendorFacts& vendor) {
  std::set<std::uint64_t> sizes;
  for (const Device& device : vendor.inventory.devices) sizes.insert(device.memory);
  Strings texts;
  for (const std::uint64_t bytes : sizes)
    texts.push_back(bytes == 0 ? "a size that the driver does not tell" : format_bytes(bytes));
  return fmt::format("this host's {} devices have {}", vendor.info->title, join(texts, " or "));
}

// What the container's variables ask of one device. The lowest counts.
std::optional<Reasoned<std::uint64_t>> asked_of(const Facts& facts, const VendorFacts& vendor,
                                                const Device& device) {
  std::optional<Reasoned<std::uint64_t>> lowest;
  for (const auto& wish : {facts.wishes.device_memory, facts.wishes.of(*vendor.info).memory_limit}) {
    if (!wish) continue;
    if (!wish->value) {
      throw Error("{} is not a size; {}", wish->source, sizes_that_exist(vendor))
          .with_remedy("write {}", wish->source.starts_with("ACCEL_") ? "one such as 20g or 25%"
                                                                      : "a whole number of MiB");
    }
    const std::uint64_t bytes = wish->value->bytes_of(device.memory);
    if (!lowest || bytes < lowest->value) lowest = {bytes, wish->source};
  }
  return lowest;
}

bool has_maximum(const VendorFacts& vendor) {
  return vendor.settings.max_device_memory != VendorSettings{}.max_device_memory;
}

// Empty if the setting lets a container have the whole device.
std::optional<Reasoned<std::uint64_t>> maximum_for(const VendorFacts& vendor, const Device& device) {
  const std::uint64_t most = vendor.settings.max_device_memory.bytes_of(device.memory);
  if (!has_maximum(vendor) || (device.memory != 0 && most >= device.memory)) return std::nullopt;
  return {{most, fmt::format("the setting {}.max_device_memory", vendor.info->name)}};
}

std::optional<Reasoned<std::uint64_t>> limit_for(const Facts& facts, const VendorFacts& vendor,
                                                 const Device& device) {
  const auto asked = asked_of(facts, vendor, device);
  const auto most = maximum_for(vendor, device);
  return most && (!asked || most->value < asked->value) ? most : asked;
}

std::uint64_t unreserved(const Device& device) {
  return device.memory - std::min(device.memory, device.reserved_memory());
}

std::uint64_t guaranteed(const Facts& facts, const VendorFacts& vendor, std::uint64_t limit) {
  const VendorWishes& wishes = facts.wishes.of(*vendor.info);
  const auto& request = wishes.memory_request;
  if (!request) return 0;
  if (!request->value) throw Error("{} is not a whole number of MiB", request->source);
  if (wishes.memory_limit && wishes.memory_limit->value &&
      request->value->amount > wishes.memory_limit->value->amount)
    throw Error("{} is more than {}", request->source, wishes.memory_limit->source);
  return std::min(request->value->amount, limit);
}

void add_limit(const Facts& facts, const VendorFacts& vendor, const Device& device, bool is_passed,
               Grant& grant) {
  const auto asked = asked_of(facts, vendor, device);
  const auto limit = limit_for(facts, vendor, device);
  if (!limit) return;
  const std::string name = fmt::format("{} device {}", vendor.info->title, device.index);
  if (asked && device.memory != 0 && asked->value > device.memory)
    throw Error("{} is more than {} has; {}", asked->reason, name, sizes_that_exist(vendor));
  if (const std::string_view why = why_no_memory_limit(facts.host, facts.route, device); !why.empty()) {
    if (is_passed && !asked) return;  // The user's own `--device` is never refused for a setting.
    const auto most = maximum_for(vendor, device);
    const Error refusal("{}: cannot limit the memory of {}, because {}", most.value_or(*limit).reason, name,
                        why);
    if (most) throw refusal.with_remedy("have the administrator unset that");
    // A whole device of its own needs no limit.
    if (vendor.asks_for_free() && (grant.reserves_devices || facts.asker.job.exists)) return;
    throw refusal.with_remedy(
        "unset the variable{}",
        vendor.asks_for_free() ? "" : ", or ask for a whole device of that size with free:N");
  }
  if (asked && asked->reason != limit->reason)
    grant.problems.push_back(
        Problem::warning("{} is cut to {} by {}", asked->reason, format_bytes(limit->value), limit->reason));
  const std::uint64_t least = guaranteed(facts, vendor, limit->value);
  if ((asked || least != 0) && !device.is_held_by_us && limit->value > unreserved(device)) {
    throw Unavailable(Problem::warning("{}: other containers' limits leave only {} of {}", limit->reason,
                                       format_bytes(unreserved(device)), name)
                          .with_remedy("ask with free:N, which finds a device that has room"));
  }
  grant.shares_by_memory = asked && grant.reserves_devices;
  grant.memory_limits[device.key()] = {std::string(vendor.info->name),
                                       device.ids.empty() ? "" : device.ids.front(),
                                       device.memory_regions,
                                       limit->value,
                                       least,
                                       fmt::format("{}: {}", name, limit->reason)};
}

}  // namespace

bool asks_for_memory(const Facts& facts, const VendorFacts& vendor) {
  return facts.wishes.device_memory || facts.wishes.of(*vendor.info).memory_limit;
}

bool may_want_memory_limits(const Facts& facts, const VendorFacts& vendor) {
  return facts.route.is_for_container && (asks_for_memory(facts, vendor) || has_maximum(vendor));
}

std::string_view why_no_memory_limit(const Host& host, const Route& route, const Device& device) {
  if (!device.why_no_limit.empty()) return device.why_no_limit;
  if (!host.has_cgroup_v2) return "this host uses cgroup v1";
  return host.is_rootless || route.runs_as_caller ? "only root's engines can set a limit" : "";
}

Selection select_by_memory(const Facts& facts, const VendorFacts& vendor, Inventory& inventory) {
  if (!asks_for_memory(facts, vendor) || inventory.devices.empty()) return {};
  std::multimap<std::pair<bool, std::uint64_t>, std::size_t> by_room;
  bool fits_any = false;
  std::string source;
  for (std::size_t i = 0; i < inventory.devices.size(); ++i) {
    Device& device = inventory.devices[i];
    const auto asked = asked_of(facts, vendor, device).value_or(Reasoned<std::uint64_t>{});
    source = asked.reason;
    if (device.memory == 0 || asked.value > device.memory) {
      device.withheld = Problem::warning("too small for {}", asked.reason);
      continue;
    }
    fits_any = true;
    if (!why_no_memory_limit(facts.host, facts.route, device).empty()) continue;
    if (has(device.holders, std::not_fn(std::mem_fn(&Holder::shares_by_memory))) ||
        (device.holders.empty() && !device.was_ours))
      continue;
    // A device that containers share is busy with their own processes, which must not rule it out.
    Device without_holders = device;
    if (!device.holders.empty()) without_holders.busy_processes.clear();
    without_holders.holders.clear();
    const bool has_room = unreserved(device) >= limit_for(facts, vendor, device).value_or(asked).value;
    if (has_room && why_not_free(without_holders, inventory.devices).empty())
      by_room.emplace(std::pair(!device.was_ours, unreserved(device)), i);
  }
  if (!fits_any) throw Error("{} is more than any device has; {}", source, sizes_that_exist(vendor));
  Selection shared;
  for (const auto& entry : by_room) {
    if (vendor.admitted.request && shared.size() < vendor.admitted.request->count)
      shared.insert(entry.second);
  }
  return shared;
}

void withhold_full_devices(const Facts& facts, const VendorFacts& vendor, Inventory& inventory) {
  if (!asks_for_memory(facts, vendor)) return;
  for (Device& device : inventory.devices) {
    const auto limit = limit_for(facts, vendor, device);
    if (limit && device.memory != 0 && !device.is_held_by_us && limit->value > unreserved(device))
      device.withheld =
          Problem::warning("{} left, too little for {}", format_bytes(unreserved(device)), limit->reason);
  }
}

void choose_memory_limits(const Facts& facts, const VendorFacts& vendor, Grant& grant) {
  if (!may_want_memory_limits(facts, vendor)) return;
  for (const Grant::Given& given : grant.given) add_limit(facts, vendor, given.device, false, grant);
  for (const Device& device : grant.passed) add_limit(facts, vendor, device, true, grant);
}

}  // namespace accel
