#include "plan/choose.hpp"

#include "plan/caller.hpp"
#include "plan/driver_capabilities.hpp"
#include "plan/free_devices.hpp"
#include "plan/request.hpp"
#include "plan/selection.hpp"
#include "plan/sharing.hpp"

namespace accel {
namespace {

class VendorsChoice {
 public:
  VendorsChoice(const Facts& facts, const VendorFacts& own, const Route& route)
      : facts_(facts),
        own_(own),
        route_(route),
        vendor_(*own.info),
        allocation_(own.allocation),
        inventory_(own.inventory) {}

  Grant decide() {
    mark_excluded(vendor_, own_.settings, inventory_);
    if (route_.runs_as_caller)
      grant_.caller = withhold_from_caller(vendor_, facts_.job, inventory_, grant_.problems);
    const std::optional<Request>& request = own_.requests.deciding;
    // Under kubelet, free:N can only mean the pod's own devices.
    const bool is_overruled = allocation_.is_enforced() ||
                              (asks_for_free(own_) && facts_.kubelet && scheduler_decides(facts_, own_));
    const bool request_counts = request && !is_overruled;
    const bool is_checked = allocation_.enforcement != Allocation::Enforcement::off;
    grant_.reason = request_counts ? request->source : allocation_.origin;

    const Selection allocated = select_allocated(vendor_, allocation_, inventory_);
    Selection granted = allocated;
    if (request_counts) granted.merge(select(*request));
    if (is_checked) warn_of_excess(allocated);
    if (asks_for_free(own_) && is_overruled) warn_of_too_few(*request, allocated);
    grant_.names_devices = (request_counts && request->kind != Request::Kind::all) ||
                           (!allocated.empty() && allocated.size() < inventory_.devices.size());
    if (!granted.empty()) apply_sharing_rules(facts_, own_, route_, inventory_, granted, grant_);
    grant_.holds_devices = !granted.empty() && !is_monitor(facts_, own_);
    if (is_overruled || asks_for_free(own_) || (request && request->may_be_count)) correct_variables(granted);

    const bool asks_for_driver_alone = request_counts && request->kind == Request::Kind::driver_only;
    grant_.gives_driver =
        !granted.empty() || (asks_for_driver_alone && inventory_.state == Inventory::State::ready);
    if (!grant_.gives_driver) return std::move(grant_);

    for (const std::size_t position : granted)
      grant_.given.push_back({inventory_.devices[position], ports_for(allocated.contains(position))});
    if (is_checked) check_switches();
    grant_.switches = allocation_.variables;
    if (request_counts) append(grant_.switches.entries, own_.requests.switches.entries);
    grant_.driver_capabilities = choose_driver_capabilities(own_, facts_.container, grant_.problems);
    grant_.is_for_administrator = is_administrator(facts_.container, route_);
    append(grant_.problems, inventory_.problems);
    return std::move(grant_);
  }

 private:
  Selection select(const Request& request) {
    if (request.kind != Request::Kind::free)
      return select_requested(vendor_, request, inventory_, grant_.problems);
    if (request.count == 0)
      throw Error("{} is not a request that we know", request.source)
          .with_remedy("write free:N alone, with N from 1");
    const std::string_view why = route_.why_no_records.empty() && facts_.host.is_rootless
                                     ? "a rootless engine cannot write where other users look"
                                     : route_.why_no_records;
    if (!why.empty()) {
      throw Error("{} needs a record of who holds what, but {}", request.source, why)
          .with_remedy(
              "name devices from `accel-ctk list`, or use accel-container-runtime as root's runtime");
    }
    return select_free(vendor_, request, inventory_);
  }

  void warn_of_too_few(const Request& request, const Selection& allocated) {
    if (request.count > 0 && request.count <= allocated.size()) return;
    grant_.problems.push_back(
        Problem::warning("{} is narrowed to the container's allocation ({})", request.source,
                         allocated.empty() ? "no device" : names_of(allocated))
            .with_remedy("ask for a {}* resource in resources.limits", vendor_.resource_prefix));
  }

  [[nodiscard]] std::string names_of(const Selection& selection) const {
    Strings names;
    for (const std::size_t position : selection) {
      const Device& device = inventory_.devices[position];
      const bool by_index =
          vendor_.id_prefixes.empty() || device.ids.empty() || (asks_for_free(own_) && device.has_index);
      names.push_back(by_index ? device.index : device.ids.front());
    }
    return join(names, ",");
  }

  // The request that decides, and the variables that it outranks but that are corrected with it.
  [[nodiscard]] std::vector<Request> requests_to_check() const {
    const std::optional<Request>& deciding = own_.requests.deciding;
    if (!deciding || deciding->is_default || asks_for_free(own_)) return {};
    std::vector<Request> requests{*deciding};
    for (const Request& other : own_.requests.variables) {
      const bool names_devices = other.kind == Request::Kind::all || other.kind == Request::Kind::listed;
      if (allocation_.is_enforced() && other.origin != deciding->origin && names_devices)
        requests.push_back(other);
    }
    return requests;
  }

  [[nodiscard]] bool asks_for_more(const Request& request, const Selection& allocated) const {
    if (allocated.empty()) return true;  // The host's devices have not even been read.
    try {
      Problems ignored;
      const Selection asked = select_requested(vendor_, request, inventory_, ignored);
      return !std::includes(allocated.begin(), allocated.end(), asked.begin(), asked.end());
    } catch (const Error&) {
      return true;  // It names a device that the host does not have.
    }
  }

  [[nodiscard]] const char* is_or_would_be() const { return allocation_.is_enforced() ? "is" : "would be"; }

  void warn_of_excess(const Selection& allocated) {
    for (const Request& request : requests_to_check()) {
      if (!asks_for_more(request, allocated)) continue;
      grant_.problems.push_back(allocation_.why_enforced.with_prefix(
          fmt::format("{} {} narrowed to the container's allocation ({}): ", request.source, is_or_would_be(),
                      allocated.empty() ? "no device" : names_of(allocated))));
    }
  }

  // Only the device plugin may turn a switch on.
  void check_switches() {
    for (const std::string_view name : vendor_.switch_variables) {
      const std::string asked = facts_.container.env.value(name);
      const std::string allowed = allocation_.variables.value(name);
      if (asked.empty() || asked == allowed || asked == "disabled") continue;
      grant_.problems.push_back(allocation_.why_enforced.with_prefix(
          fmt::format("{}={} {} ignored, because it is not part of the container's allocation: ", name,
                      excerpt(asked), is_or_would_be())));
      if (allocation_.is_enforced())
        grant_.variables.push_back({std::string(name), allowed, allocation_.origin, true});
    }
  }

  void correct_variables(const Selection& granted) {
    const std::string reason = "matches what was granted";
    if (granted.empty() && !own_.requests.deciding) return;
    grant_.variables.push_back(
        {std::string(vendor_.devices_variable), granted.empty() ? "void" : names_of(granted), reason, true});
    for (const std::string_view name : {vendor_.modules_variable, vendor_.pci_variable}) {
      if (name.empty() || !facts_.container.env.find(name)) continue;
      Strings values;
      for (const std::size_t position : granted) {
        const Device& device = inventory_.devices[position];
        values.push_back(name == vendor_.pci_variable ? device.pci_address : device.module_id);
      }
      grant_.variables.push_back({std::string(name), join(values, ","), reason, true});
    }
  }

  [[nodiscard]] Grant::Ports ports_for(bool is_allocated) const {
    if (is_allocated && allocation_.is_scheduled) return Grant::Ports::required;
    return allocation_.only_observes || !grant_.holds_devices ? Grant::Ports::none : Grant::Ports::if_free;
  }

  const Facts& facts_;
  const VendorFacts& own_;
  const Route& route_;
  const VendorInfo& vendor_;
  const Allocation& allocation_;
  Inventory inventory_;  // A copy, in which the devices that are not the caller's are marked.
  Grant grant_;
};

}  // namespace

std::vector<Grant> choose(const Facts& facts, const Route& route) {
  std::vector<Grant> grants;
  for (const VendorFacts& vendor : facts.vendors) {
    if (vendor.is_requested_or_allocated()) facts.file.require_valid();
    grants.push_back(vendor.is_requested_or_allocated() ? VendorsChoice(facts, vendor, route).decide()
                                                        : Grant{});
  }
  return grants;
}

}  // namespace accel
