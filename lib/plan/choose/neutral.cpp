#include "plan/choose/neutral.hpp"

#include "plan/request_grammar.hpp"

namespace accel {
namespace {

using Kind = Request::Kind;

Request bare_request(const NeutralWish& wish, const VendorInfo& vendor) {
  Request request = parse_request(vendor, std::string(kNeutralVariable), wish.bare);
  request.source = wish.source;
  return request;
}

// Most hosts have an integrated GPU, or a card for their console, that nobody means.
std::vector<Presence> vendors_meant(const Facts& facts) {
  std::vector<Presence> meant = facts.present;
  for (const auto& rank : {std::mem_fn(&Presence::has_card), std::mem_fn(&Presence::works)}) {
    if (has(meant, rank)) std::erase_if(meant, std::not_fn(rank));
  }
  return meant;
}

bool is_among(const std::vector<Presence>& list, const VendorInfo& vendor) {
  return has(list, [&](const Presence& present) { return present.vendor->name == vendor.name; });
}

bool some_vendor_is_named(const Wishes& wishes) {
  return has(wishes.vendors, [](const auto& vendor) {
    return has(vendor.second.devices,
               [](const Request& own) { return own.kind == Kind::listed || own.kind == Kind::free; });
  });
}

}  // namespace

std::optional<Request> with_neutral(const Facts& facts, const VendorInfo& vendor,
                                    const std::optional<Request>& own) {
  const auto& wish = facts.wishes.any_devices;
  if (!wish) return own;
  Request request = bare_request(*wish, vendor);
  if (!wish->by_vendor.empty()) {
    const auto named = wish->by_vendor.find(vendor.name);
    request = named == wish->by_vendor.end() ? Request{} : named->second;
    if (request.kind == Kind::all && own && own->kind != Kind::all) return own;
  } else if (request.kind == Kind::all) {
    // Images will set it too, so it adds nothing to what somebody has chosen.
    if ((own && own->kind != Kind::all) || some_vendor_is_named(facts.wishes)) return own;
    const std::vector<Presence> meant = vendors_meant(facts);
    // An integrated GPU has no memory to limit, and would get the container refused.
    if (!is_among(facts.wishes.device_memory ? meant : facts.present, vendor)) request.kind = Kind::nothing;
    // If the host's only cards do not work, the job must not run on the CPU unnoticed.
    request.is_optional = !is_among(meant, vendor) || !meant.front().has_card;
  } else if (!is_among(vendors_meant(facts), vendor)) {
    request.kind = Kind::nothing;
  }
  request.is_alternative = wish->by_vendor.empty() && request.kind == Kind::free;
  request.is_typed = wish->is_typed;
  return request;
}

void require_clear_neutral(const Facts& facts) {
  const auto& wish = facts.wishes.any_devices;
  const auto is_decided = [](const VendorFacts& vendor) { return !vendor.allocation.empty(); };
  if (!wish || facts.asker.chose_by_cdi || has(facts.vendors, is_decided)) return;
  if (wish->mistake) throw Error(*wish->mistake);
  for (const auto& [vendor, request] : wish->by_vendor) {
    if (!facts.file.settings.vendors.at(vendor).enabled)
      throw Error("{}: the setting {}.enabled is false", wish->source, vendor);
  }
  if (!wish->by_vendor.empty() && !trim(wish->bare).empty())
    throw Error("{}: {}has no kind", wish->source, excerpt(wish->bare)).with_remedy("write KIND=NAME");
  const Kind kind = bare_request(*wish, {}).kind;
  if (kind != Kind::listed && kind != Kind::free) return;
  const std::vector<Presence> meant = vendors_meant(facts);
  if (meant.empty())
    throw Error("{}: this host has no accelerator", wish->source)
        .with_remedy("use all, which also starts without one");
  if (kind == Kind::free || meant.size() == 1) return;
  Strings names;
  for (const Presence& present : meant) {
    for (const std::string& index : present.indices)
      names.push_back(fmt::format("{}={}", present.vendor->cdi_kind, index));
  }
  throw Error("{} does not say which vendor's devices it means", wish->source)
      .with_remedy("choose from {}", join(names, ", "));
}

void tell_of_vendors(const Facts& facts, Decision& decision) {
  const auto& wish = facts.wishes.any_devices;
  if (!wish || !facts.route.is_for_container) return;
  Strings served;
  for (std::size_t i = 0; i < facts.vendors.size(); ++i) {
    const VendorInfo& vendor = *facts.vendors[i].info;
    if (!decision.grants[i].given.empty()) served.emplace_back(vendor.name);
    const auto asks = [](const Request& own) { return own.kind != Kind::nothing; };
    if (!decision.grants[i].gives_driver && has(facts.wishes.of(vendor).devices, asks))
      decision.variables.push_back(
          {std::string(vendor.devices_variable), "void", "matches what was granted", true});
  }
  const bool asks_for_nothing = wish->by_vendor.empty() && bare_request(*wish, {}).kind == Kind::nothing;
  if (!served.empty() || !asks_for_nothing || facts.wishes.names.contains("ACCEL_VENDORS"))
    decision.variables.push_back(
        {"ACCEL_VENDORS", join(served, ","), "lets an entry point pick its back end", true});
}

}  // namespace accel
