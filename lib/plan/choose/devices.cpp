#include "plan/choose/caller.hpp"
#include "plan/choose/free_devices.hpp"
#include "plan/choose/rules.hpp"
#include "plan/choose/slurm.hpp"

namespace accel {
namespace {

class VendorsChoice {
 public:
  VendorsChoice(const Facts& facts, const VendorFacts& own)
      : facts_(facts),
        own_(own),
        vendor_(*own.info),
        allocation_(own.allocation),
        inventory_(own.inventory) {}

  Grant decide() {
    drop_unwanted_integrated_gpus();
    withhold_unusable_integrated_gpus();
    mark_excluded(vendor_, own_.settings, inventory_);
    if (facts_.route.runs_as_caller || facts_.asker.job.exists)
      grant_.caller = withhold_from_caller(facts_, vendor_, inventory_, grant_.problems);
    const std::optional<Request>& request = own_.admitted.request;
    // Under kubelet, free:N can only mean the pod's own devices.
    const bool is_overruled = allocation_.is_enforced() || widens_slurm_job() ||
                              (own_.asks_for_free() && facts_.kubelet && scheduler_decides(facts_, own_));
    const bool request_counts = request && !is_overruled;
    const bool is_checked = allocation_.enforcement != Allocation::Enforcement::off;
    grant_.reason = request_counts ? request->source : allocation_.origin;

    require_current_cdi_file();
    const Selection allocated = within_job(select_allocated(vendor_, allocation_, inventory_));
    Selection granted = allocated;
    if (request_counts) granted.merge(select(*request));
    if (request_counts && request->is_by_flag && request->kind == Request::Kind::all && granted.empty()) {
      throw Error("--gpus all: this host has no accelerator that the container may use")
          .with_remedy("leave the flag out, or see `accel-ctk list`");
    }
    if (is_checked) warn_of_excess(allocated);
    if (own_.asks_for_free() && is_overruled) warn_of_too_few(*request, allocated);
    const std::size_t wanted = granted.size();
    grant_.names_devices =
        (request_counts && request->kind != Request::Kind::all) || names_by_allocation(allocated);
    if (!granted.empty()) apply_sharing_rules(facts_, own_, inventory_, granted, grant_);
    remove_listed_nodes(allocated, granted);
    if (is_overruled || own_.leaves_choice_to_us() ||
        (request_counts && !grant_.names_devices && granted.size() < wanted) ||
        (request && (request->may_be_count || (request->is_by_flag && facts_.redirect) ||
                     request->origin == kNeutralVariable)))
      correct_variables(granted);

    const bool asks_for_driver_alone = request_counts && request->kind == Request::Kind::driver_only;
    grant_.gives_driver =
        !granted.empty() || (asks_for_driver_alone && inventory_.state == Inventory::State::ready);
    if (!grant_.gives_driver) return std::move(grant_);

    for (const std::size_t position : granted)
      grant_.given.push_back({inventory_.devices[position],
                              ports_for(inventory_.devices[position], allocated.contains(position))});
    choose_module_list(facts_, own_, is_overruled, grant_);
    steer_to_own_devices(facts_, own_, grant_);
    return std::move(grant_);
  }

 private:
  // Nearly every host has one of these vendors' integrated GPUs. Neither `--gpus` nor Apptainer's default
  // means it.
  void drop_unwanted_integrated_gpus() {
    const std::optional<Request>& request = own_.admitted.request;
    if (!vendor_.devices_variable.empty() || !request || !facts_.route.is_for_container) return;
    if (request->is_by_flag || (request->is_default && facts_.route.default_request == Route::Default::all))
      std::erase_if(inventory_.devices,
                    [](const Device& device) { return device.kind == Device::Kind::integrated; });
  }

  // The neutral `all` takes an integrated GPU only as an extra, which must not get the container refused.
  void withhold_unusable_integrated_gpus() {
    const std::optional<Request>& request = own_.admitted.request;
    if (!request || request->kind != Request::Kind::all || request->origin != kNeutralVariable) return;
    const bool has_card = has(facts_.present, std::mem_fn(&Presence::has_card));
    const auto is_closed = [](const Node& node) { return !node.is_extra && node.access != Access::allowed; };
    for (Device& device : inventory_.devices) {
      if (device.kind != Device::Kind::integrated) continue;
      if (has_card && facts_.wishes.device_memory) {
        device.withheld = Problem::warning("its memory cannot be limited");
      } else if (facts_.host.is_rootless && has(device.nodes, is_closed)) {
        device.withheld = Problem::warning("{} leaves out {} device {}, which you may not open",
                                           request->source, vendor_.title, device.index);
        if (!has_card) grant_.problems.push_back(*device.withheld);
      }
    }
  }

  // An image may ask for a vendor whose devices Slurm does not hand out, and so does not guard.
  [[nodiscard]] bool widens_slurm_job() const {
    const std::optional<Request>& request = own_.admitted.request;
    return facts_.asker.who == Asker::Who::image && request && !request->is_typed &&
           (facts_.route.runs_as_caller || request->kind == Request::Kind::all) &&
           !facts_.asker.job.granted.empty() && !slurm_hands_out(vendor_, facts_.asker.job, inventory_);
  }

  // The engine has added a CDI file's devices by itself. A cgroup closes other jobs' all the same.
  [[nodiscard]] Selection within_job(Selection allocated) const {
    for (const std::size_t position : Selection(allocated)) {
      const Device& device = inventory_.devices[position];
      if (!device.withheld || !facts_.asker.job.exists) continue;
      if (grant_.caller.slurm) {
        throw Error(device.withheld->with_prefix(fmt::format(
            "{}: {} device {} cannot be used: ", allocation_.origin, vendor_.title, device.index)));
      }
      allocated.erase(position);
    }
    return allocated;
  }

  Selection select(const Request& request) {
    if (!own_.leaves_choice_to_us()) return select_requested(vendor_, request, inventory_, grant_.problems);
    if (request.count == 0)
      throw Error("{} is not a request that we know", request.source)
          .with_remedy("write free:N alone, with N from 1");
    mark_kept_for_names(vendor_, own_.settings, inventory_);
    if (request.kind == Request::Kind::free) {
      const Selection shared = select_by_memory(facts_, own_, inventory_);
      return select_free(vendor_, request, inventory_, shared);
    }
    withhold_full_devices(facts_, own_, inventory_);
    Request counted = request;
    if (inventory_.is_indivisible) counted.count = 1;  // That one device stands for all of the host's.
    return select_counted(vendor_, counted, inventory_, facts_.file.settings.sharing_policy == "exclusive");
  }

  // A CDI file's `all` is only a list of nodes by the time that we see it.
  [[nodiscard]] bool names_by_allocation(const Selection& allocated) const {
    if (allocated.empty()) return false;
    if (const auto& flag = facts_.asker.gpus_flag) return flag->count >= 0;
    Problems ignored;
    const Selection all =
        select_requested(vendor_, {.kind = Request::Kind::all, .is_default = true}, inventory_, ignored);
    return has(all, [&](std::size_t i) {
      return !allocated.contains(i) && !is_sliced(inventory_.devices[i], inventory_.devices);
    });
  }

  void remove_listed_nodes(const Selection& allocated, const Selection& granted) {
    std::set<DeviceNumber> kept;
    for (const std::size_t position : granted) {
      for (const Node& node : inventory_.devices[position].nodes) kept.insert(node.number);
    }
    for (std::size_t i = 0; i < inventory_.devices.size(); ++i) {
      const Device& device = inventory_.devices[i];
      // Docker takes the first N names for a count. Any other node is the user's own `--device`.
      const bool is_replaced =
          !device.nodes.empty() && contains(allocation_.replaced_nodes, device.nodes.front().number) &&
          own_.admitted.request && parse_number(device.index) < own_.admitted.request->count;
      for (const Node& node : is_replaced || allocated.contains(i) ? device.nodes : std::vector<Node>{}) {
        if (!kept.contains(node.number)) grant_.removed_nodes.push_back(node);
      }
    }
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
      const bool by_index = vendor_.id_prefixes.empty() || device.ids.empty() ||
                            (!allocation_.is_scheduled && device.has_index);
      names.push_back(by_index ? device.index : device.ids.front());
    }
    return join(names, ",");
  }

  // The request that decides, and the variables that it outranks but that are corrected with it.
  [[nodiscard]] std::vector<Request> requests_to_check() const {
    const std::optional<Request>& deciding = own_.admitted.request;
    if (!deciding || deciding->is_default || own_.asks_for_free()) return {};
    std::vector<Request> requests{*deciding};
    for (const Request& other : facts_.wishes.of(vendor_).devices) {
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

  void warn_of_excess(const Selection& allocated) {
    for (const Request& request : requests_to_check()) {
      if (!asks_for_more(request, allocated)) continue;
      grant_.problems.push_back(allocation_.why_enforced.with_prefix(
          fmt::format("{} {} narrowed to the container's allocation ({}): ", request.source,
                      allocation_.is_enforced() ? "is" : "would be",
                      allocated.empty() ? "no device" : names_of(allocated))));
    }
  }

  void correct_variables(const Selection& granted) {
    const std::string reason = "matches what was granted";
    if ((granted.empty() && !own_.admitted.request) || vendor_.devices_variable.empty()) return;
    grant_.variables.push_back(
        {std::string(vendor_.devices_variable), granted.empty() ? "void" : names_of(granted), reason, true});
    for (const std::string_view name : {vendor_.modules_variable, vendor_.pci_variable}) {
      if (name.empty() || !facts_.wishes.names.contains(name)) continue;
      Strings values;
      for (const std::size_t position : granted) {
        const Device& device = inventory_.devices[position];
        values.push_back(name == vendor_.pci_variable ? device.pci_address : device.module_id);
      }
      grant_.variables.push_back({std::string(name), join(values, ","), reason, true});
    }
  }

  [[nodiscard]] Grant::Ports ports_for(const Device& device, bool is_allocated) const {
    if (!grant_.holds_devices) return Grant::Ports::none;
    if (is_allocated && allocation_.is_scheduled)
      return allocation_.is_exclusive ? Grant::Ports::required : Grant::Ports::if_free;
    if (allocation_.only_observes) return Grant::Ports::none;
    // A holder with host networking has no interface of its own, and would lose every packet to ours.
    return device.holders.empty() || device.is_held_by_us ? Grant::Ports::if_free
                                                          : Grant::Ports::left_to_holder;
  }

  // After a change of partitions or slices, a name's node can be dead, or be another device's.
  void require_current_cdi_file() const {
    for (const CdiDevice& then : facts_.asker.cdi_devices) {
      if (!contains(allocation_.node_numbers, then.number)) continue;
      const auto is_it = [&](const Device& now) {
        if (now.nodes.empty() || now.nodes.front().number != then.number) return false;
        return !now.has_index ||
               (now.index == then.index && (now.key() == then.id || contains(now.ids, then.id)));
      };
      if (has(own_.inventory.devices, is_it)) continue;
      throw Error("the CDI file's {} device {} is gone, or is another device now", vendor_.title,
                  excerpt(then.index))
          .with_remedy("run `accel-ctk cdi generate` as root");
    }
  }

  const Facts& facts_;
  const VendorFacts& own_;
  const VendorInfo& vendor_;
  const Allocation& allocation_;
  Inventory inventory_;  // A copy, in which the devices that are not the caller's are marked.
  Grant grant_;
};

}  // namespace

Grant choose_devices(const Facts& facts, const VendorFacts& vendor) {
  return VendorsChoice(facts, vendor).decide();
}

}  // namespace accel
