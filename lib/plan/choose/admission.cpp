#include <utility>

#include "plan/choose/choose.hpp"
#include "plan/choose/kubernetes.hpp"
#include "plan/choose/neutral.hpp"
#include "plan/request_grammar.hpp"

namespace accel {
namespace {

using Kind = Request::Kind;

bool is_kind(const std::optional<Request>& request, Kind kind) { return request && request->kind == kind; }

// Many images set `all`, so the first variable that says anything else decides.
std::optional<Request> deciding_variable(const std::vector<Request>& variables) {
  for (const Request& request : variables) {
    if (request.kind != Kind::all) return request;
  }
  return variables.empty() ? std::nullopt : std::optional(variables.front());
}

std::optional<Request> default_request(const VendorFacts& vendor, const Route& route) {
  if (route.default_request == Route::Default::nothing) return std::nullopt;
  const bool is_all = route.default_request == Route::Default::all;
  Request request = parse_request(*vendor.info, fmt::format("{}.default_request", vendor.info->name),
                                  is_all ? "all" : vendor.settings.default_request);
  if (is_all) request.source = "all devices";
  request.is_default = true;
  return request;
}

// Swarm's choice outranks any variable but `void`. Where the settings take no requests from Swarm, it still
// narrows `all`.
std::optional<Request> with_swarm(const std::optional<Request>& request, const VendorFacts& vendor,
                                  const std::optional<Request>& swarm) {
  if (!swarm || (is_kind(request, Kind::nothing) && !request->is_default)) return request;
  if (is_kind(request, Kind::all)) return swarm;
  const bool yields = swarm->kind == Kind::all && request && !request->is_default;
  return yields || vendor.settings.swarm_resources.empty() ? request : swarm;
}

bool is_flag_for_none(const Asker& asker) {
  return asker.gpus_flag && asker.gpus_flag->count == 0 && !asker.gpus_flag->names_devices;
}

// Docker turns `--gpus 2` into the devices 0 and 1 before we see it.
std::optional<Request> counted_by_flag(const Asker& asker) {
  if (!asker.gpus_flag || asker.gpus_flag->count <= 0 || asker.gpus_flag->names_devices) return std::nullopt;
  return Request{.kind = Kind::count,
                 .origin = "--gpus",
                 .source = fmt::format("--gpus {}", asker.gpus_flag->count),
                 .count = static_cast<std::size_t>(asker.gpus_flag->count),
                 .is_by_flag = true};
}

// The value that `docker run --gpus` has given. Empty if the flag was not used, or names no device.
std::optional<Request> flags_request(const Facts& facts, const VendorInfos& vendors) {
  for (const VendorInfo* vendor : vendors) {
    const std::vector<Request>& devices = facts.wishes.of(*vendor).devices;
    if (facts.asker.chose_by_flag && !is_flag_for_none(facts.asker) && vendor->is_named_by_gpus_flag &&
        !devices.empty() && devices.front().kind != Kind::nothing)
      return devices.front();
  }
  return std::nullopt;
}

bool is_flags_vendor(const Facts& facts, const VendorInfo& vendor) {
  return facts.redirect ? facts.redirect->to->name == vendor.name : vendor.is_named_by_gpus_flag;
}

// What the container's variables ask of one vendor.
std::optional<Request> wished_request(const Facts& facts, const VendorFacts& vendor,
                                      const std::optional<Request>& flag) {
  const VendorWishes& wishes = facts.wishes.of(*vendor.info);
  if (facts.redirect && facts.redirect->from->name == vendor.info->name) return std::nullopt;
  if (is_flag_for_none(facts.asker)) return std::nullopt;
  const std::optional<Request> own = deciding_variable(wishes.devices);
  std::optional<Request> request = with_neutral(facts, *vendor.info, own);
  if (flag && is_flags_vendor(facts, *vendor.info)) {
    // Apptainer passes `all` for a user who named no device.
    if (is_kind(request, Kind::nothing) && facts.route.runs_as_caller && flag->kind == Kind::all)
      return request;
    if (is_kind(request, Kind::nothing) || is_kind(request, Kind::all)) request = own;
    // Other variables may narrow `--gpus all`, and change no other value.
    if (flag->kind != Kind::all || !request) request = flag;
    if (const auto count = counted_by_flag(facts.asker)) request = count;
    request->is_by_flag = !facts.route.runs_as_caller;
    request->may_be_count = facts.redirect && request->source == flag->source && !facts.asker.gpus_flag;
    return is_kind(request, Kind::all) ? with_swarm(request, vendor, wishes.swarm) : request;
  }
  if (!request && !wishes.declines_default && !facts.wishes.any_devices)
    request = default_request(vendor, facts.route);
  // Base images set `all`, and most build steps need no device.
  if (facts.asker.is_build_step && request && (request->kind == Kind::all || request->is_default))
    return std::nullopt;
  return with_swarm(request, vendor, wishes.swarm);
}

// Only whoever may mount host paths can ask by mounts, which is why clusters trust those over a variable.
Admitted admit_wishes(const Facts& facts, const VendorFacts& vendor, const std::optional<Request>& flag) {
  const VendorWishes& wishes = facts.wishes.of(*vendor.info);
  const bool takes_mounts = vendor.settings.volume_mount_requests;
  const bool takes_variables = vendor.settings.unprivileged_variables || facts.asker.who != Asker::Who::image;
  Admitted admitted;
  for (const Switch& wished : wishes.switches) {
    if (wished.is_by_mounts ? takes_mounts : takes_variables || wished.is_typed)
      admitted.switches.push_back(wished);
  }
  const bool is_by_mounts = takes_mounts && wishes.by_mounts;
  const auto request = is_by_mounts ? wishes.by_mounts : wished_request(facts, vendor, flag);
  if (!request || request->kind == Kind::nothing) return admitted;
  if (!takes_variables && !is_by_mounts && !request->is_default && !request->is_typed) {
    admitted.problems.push_back(
        Problem::warning("{} is ignored: the container lacks CAP_SYS_ADMIN, and the setting "
                         "{}.unprivileged_variables is false",
                         request->origin, vendor.info->name));
  } else if (request->kind != Kind::driver_only || vendor.info->driver_comes_from_host) {
    admitted.request = request;
  }
  return admitted;
}

std::vector<DeviceNumber> listed_nodes_of(const VendorInfo& vendor, const Container& container) {
  std::vector<DeviceNumber> numbers;
  for (const Node& node : container.listed_nodes) {
    if (is_vendors_node(vendor, node)) numbers.push_back(node.number);
  }
  return numbers;
}

Allocation allocation_for(const Facts& facts, const VendorFacts& vendor) {
  Allocation allocation{.origin = "chosen through CDI"};
  if (facts.kubelet || contains(facts.asker.cdi_vendors, vendor.info->name))
    allocation.node_numbers = listed_nodes_of(*vendor.info, facts.container);
  if (facts.kubelet) add_kubelets_allocation(*vendor.info, facts, vendor.admitted, allocation);
  return allocation;
}

// Images set `all` whether or not it is wanted, so only a request for particular devices gets a warning.
void ignore_request(const std::string& why, Admitted& admitted) {
  const std::optional<Request>& request = admitted.request;
  if (request && !request->is_default && (request->kind == Kind::listed || request->kind == Kind::free))
    admitted.problems.push_back(Problem::warning("{} is ignored: {}", request->source, why));
  admitted.request.reset();
}

// Whether a vendor's runtime name, or Swarm, has said whose devices the container is for.
bool is_singled_out(const Facts& facts, const VendorFacts& vendor) {
  const std::optional<Request>& request = vendor.admitted.request;
  const std::optional<Request>& swarm = facts.wishes.of(*vendor.info).swarm;
  if (request && is_kind(swarm, Kind::listed) && request->source == swarm->source) return true;
  return facts.asker.runtime_vendor == vendor.info->name &&
         ((request && !request->is_default) || !listed_nodes_of(*vendor.info, facts.container).empty());
}

// No variable widens a choice that the engine or a scheduler has made.
void keep_to_fixed_choice(const Facts& facts, bool has_flag, std::vector<VendorFacts>& vendors) {
  const auto is_special = [&](const VendorFacts& vendor) { return is_singled_out(facts, vendor); };
  const bool has_special = has(vendors, is_special);
  // An Intel GPU does not count here, because a pod may get one from kubelet and ask for another vendor's
  // card by variable.
  const bool has_allocation = has(vendors, [](const VendorFacts& v) {
    return !v.allocation.empty() && !v.info->devices_variable.empty();
  });
  for (VendorFacts& vendor : vendors) {
    const std::optional<Request>& request = vendor.admitted.request;
    if (!request) continue;
    if (facts.kubelet) {
      // The pod policy narrows the request for a vendor that kubelet hands out.
      if (has_allocation && !vendor.allocation.is_managed && !vendor.allocation.only_observes &&
          facts.file.settings.kubernetes_policy != "warn")
        ignore_request("kubelet has allocated the container's devices", vendor.admitted);
    } else if (facts.asker.chose_by_cdi && !(request->is_by_flag && facts.asker.gpus_flag)) {
      ignore_request("the container's devices were chosen through CDI", vendor.admitted);
    } else if (has_flag && !is_flags_vendor(facts, *vendor.info)) {
      ignore_request("the container's devices were chosen with --gpus", vendor.admitted);
    }
    if (has_special && !is_special(vendor) && request && (request->kind == Kind::all || request->is_default))
      vendor.admitted.request.reset();
  }
}

// Docker 29 resolves a count through CDI. A route that edits the spec can take those devices out again.
void choose_anew_for_count(const Facts& facts, VendorFacts& vendor) {
  const auto count = counted_by_flag(facts.asker);
  if (!count || !facts.route.sets_privileges || !contains(facts.asker.cdi_vendors, vendor.info->name)) return;
  vendor.admitted.request = count;
  vendor.allocation.replaced_nodes = std::exchange(vendor.allocation.node_numbers, {});
}

}  // namespace

std::vector<VendorFacts> admit(const Facts& facts, const VendorInfos& vendors) {
  const std::optional<Request> flag = flags_request(facts, vendors);
  std::vector<VendorFacts> enabled;
  for (const VendorInfo* info : vendors) {
    VendorFacts vendor{info, facts.file.settings.vendors.at(info->name)};
    if (!vendor.settings.enabled) continue;
    vendor.admitted = admit_wishes(facts, vendor, flag);
    vendor.allocation = allocation_for(facts, vendor);
    if (vendor.allocation.node_numbers.empty()) vendor.passed_nodes = listed_nodes_of(*info, facts.container);
    enabled.push_back(std::move(vendor));
  }
  keep_to_fixed_choice(facts, flag.has_value(), enabled);
  for (VendorFacts& vendor : enabled) choose_anew_for_count(facts, vendor);
  return enabled;
}

}  // namespace accel
