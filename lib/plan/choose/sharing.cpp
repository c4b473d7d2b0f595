#include "plan/choose/choose.hpp"
#include "plan/choose/rules.hpp"

namespace accel {
namespace {

// The remedy for a device that is taken, in words that work on this route.
std::string how_to_ask_for_free(const Facts& facts, const VendorFacts& vendor, std::size_t count) {
  const Asker& asker = facts.asker;
  if (asker.gpus_flag || (asker.chose_by_flag && facts.container.has_spec))
    return fmt::format("--gpus device=free:{}", count);
  if (asker.chose_by_flag && !facts.route.runs_as_caller)
    return "devices that `accel-ctk list` shows as free";
  const std::optional<Request>& request = vendor.admitted.request;
  const std::string variable = request && request->origin == kNeutralVariable
                                   ? fmt::format("{}=free:{}", kNeutralVariable, count)
                                   : spell_request(*vendor.info, fmt::format("free:{}", count));
  return asker.chose_by_cdi ? fmt::format("--runtime=accel -e {} in place of --device", variable) : variable;
}

class SharingRules {
 public:
  SharingRules(const Facts& facts, const VendorFacts& vendor, const Inventory& inventory,
               Selection& selection, Grant& grant)
      : facts_(facts), vendor_(vendor), devices_(inventory.devices), selection_(selection), grant_(grant) {}

  void apply() {
    grant_.holds_devices = !is_monitor();
    if (!facts_.route.is_for_container || scheduler_decides(facts_, vendor_) || !grant_.holds_devices) return;
    grant_.reserves_devices = vendor_.asks_for_free();
    if (!vendor_.asks_for_free()) keep_off_held_devices();
    enforce_maxima();
  }

 private:
  [[nodiscard]] bool is_exclusive() const { return facts_.file.settings.sharing_policy == "exclusive"; }

  // A monitor, such as an exporter, sees devices without holding them.
  bool is_monitor() {
    const Allocation& allocation = vendor_.allocation;
    if (!facts_.wishes.is_monitor.value_or(allocation.is_managed && allocation.only_observes &&
                                           allocation.empty()))
      return false;
    // Any image can call itself a monitor, and would then compute on a device that counts as free.
    const bool is_restricted =
        facts_.file.settings.sharing_policy != "shared" || vendor_.settings.max_devices != 0 ||
        vendor_.settings.max_devices_per_user != 0 || vendor_.asks_for_free() ||
        may_want_memory_limits(facts_, vendor_) ||
        has(selection_, [&](std::size_t position) { return reserver_of(devices_[position]) != nullptr; });
    if (!is_restricted || facts_.asker.who == Asker::Who::administrator || scheduler_decides(facts_, vendor_))
      return true;
    is_denied_monitor_ = true;
    grant_.problems.push_back(
        Problem::warning("ACCEL_MONITOR is ignored: a setting or a reservation limits who may have a device")
            .with_remedy("a monitor needs CAP_SYS_ADMIN then"));
    return false;
  }

  // A user's record is only a claim, so it stops root's request for that very device only under "exclusive".
  [[nodiscard]] const Holder* reserver_of(const Device& device) const {
    const bool outranks_users = !facts_.host.is_rootless && grant_.names_devices && !is_exclusive();
    const auto found = std::find_if(device.holders.begin(), device.holders.end(), [&](const Holder& holder) {
      return holder.has_reserved_it && !(holder.is_rootless && outranks_users);
    });
    return found == device.holders.end() ? nullptr : &*found;
  }

  [[nodiscard]] Problem clash(const Strings& what, const std::string& why) const {
    const Problem problem = Problem::warning("{}: {}{}", grant_.reason, join(what, ", "), why);
    if (is_denied_monitor_) return problem.with_remedy("a monitor needs CAP_SYS_ADMIN on this host");
    return problem.with_remedy("ask for free ones, as with {}",
                               how_to_ask_for_free(facts_, vendor_, grant_.names_devices ? wanted_ : 1));
  }

  void keep_off_held_devices() {
    const std::string& policy = facts_.file.settings.sharing_policy;
    const auto& request = vendor_.admitted.request;
    const bool is_default = request && request->is_default && vendor_.allocation.empty();
    // A hook cannot take back the nodes that the engine has added from a CDI file.
    const bool can_leave_out =
        is_default || (!grant_.names_devices && (vendor_.allocation.empty() || facts_.route.sets_privileges));
    Strings reserved;
    Strings shared;
    for (const std::size_t position : Selection(selection_)) {
      const Device& device = devices_[position];
      if (device.holders.empty() || device.is_held_by_us ||
          contains(vendor_.passed_nodes, device.nodes.front().number))
        continue;
      const Holder* reserver = reserver_of(device);
      const Holder& holder = reserver != nullptr ? *reserver : device.holders.front();
      // Many images ask for all, and use one card or none.
      const bool both_will_open = vendor_.info->serves_one_process && grant_.names_devices && holder.named_it;
      if (policy == "shared" && !both_will_open && !holder.has_reserved_it) continue;
      (reserver != nullptr ? reserved : shared)
          .push_back(
              fmt::format("{} device {} is held by {}", vendor_.info->title, device.index, holder.text()));
      if (reserver != nullptr || (is_exclusive() && is_default)) selection_.erase(position);
    }
    // Only the settings' default may end with nothing, because it reaches containers that want no device.
    const bool is_left_without =
        selection_.empty() && (!is_default || facts_.route.default_request == Route::Default::all);
    if (!reserved.empty()) {
      if (!can_leave_out || is_left_without) throw Unavailable(clash(reserved, ", and reserved with free:N"));
      grant_.problems.push_back(Problem::warning("{} leaves out what free:N has reserved: {}", grant_.reason,
                                                 join(reserved, ", ")));
    }
    if (shared.empty()) return;
    std::string why = fmt::format(", and the setting sharing.policy is \"{}\"", policy);
    if (policy == "shared")
      why = vendor_.info->serves_one_process ? ", and a card serves one process at a time" : "";
    if (is_exclusive() && (!is_default || is_left_without)) throw Unavailable(clash(shared, why));
    grant_.problems.push_back(clash(shared, why));
  }

  void enforce_maxima() const {
    const VendorSettings& settings = vendor_.settings;
    const VendorInfo& info = *vendor_.info;
    std::uint64_t asked = 0;
    std::uint64_t held = 0;
    for (std::size_t i = 0; i < devices_.size(); ++i) {
      if (selection_.contains(i)) {
        asked += is_sliced(devices_[i], devices_) ? 0 : 1;
      } else if (has(devices_[i].holders,
                     [&](const Holder& holder) { return holder.user == facts_.asker.user; })) {
        ++held;
      }
    }
    const auto refuse_above = [&](std::uint64_t most, const char* key) {
      if (most == 0 || asked <= most) return;
      throw Error("{} asks for {} {} devices, but the setting {}.{} allows {}", grant_.reason, asked,
                  info.title, info.name, key, most)
          .with_remedy("ask for fewer, as with {}", how_to_ask_for_free(facts_, vendor_, most));
    };
    refuse_above(settings.max_devices, "max_devices");
    if (facts_.asker.user.value_or(0) == 0 || settings.max_devices_per_user == 0) return;
    refuse_above(settings.max_devices_per_user, "max_devices_per_user");
    if (asked + held <= settings.max_devices_per_user) return;
    throw Unavailable(
        Problem::warning(
            "{} would give you {} {} devices in all, but the setting {}.max_devices_per_user allows {}",
            grant_.reason, asked + held, info.title, info.name, settings.max_devices_per_user)
            .with_remedy("stop one of your containers; `accel-ctk ps` shows them"));
  }

  const Facts& facts_;
  const VendorFacts& vendor_;
  const std::vector<Device>& devices_;
  Selection& selection_;
  Grant& grant_;
  std::size_t wanted_ = selection_.size();
  bool is_denied_monitor_ = false;
};

}  // namespace

bool scheduler_decides(const Facts& facts, const VendorFacts& vendor) {
  const Allocation& allocation = vendor.allocation;
  return allocation.is_managed || (allocation.is_scheduled && !allocation.empty()) || facts.asker.job.exists;
}

bool depends_on_holders(const Facts& facts, const VendorFacts& vendor) {
  const bool takes_a_share = vendor.is_requested_or_allocated() || asks_for_memory(facts, vendor);
  return facts.route.is_for_container && takes_a_share && !vendor.inventory.devices.empty() &&
         !scheduler_decides(facts, vendor);
}

std::size_t plain_holders_needed(const Facts& facts, const VendorFacts& vendor) {
  constexpr std::size_t kMostToCount = 64;
  if (asks_for_memory(facts, vendor)) return SIZE_MAX;  // Their limits are added up.
  if ((vendor.leaves_choice_to_us() && !vendor.asks_for_free()) || vendor.settings.max_devices_per_user != 0)
    return kMostToCount;
  return vendor.asks_for_free() || facts.file.settings.sharing_policy != "shared" ||
                 vendor.info->serves_one_process
             ? 1
             : 0;
}

void apply_sharing_rules(const Facts& facts, const VendorFacts& vendor, const Inventory& inventory,
                         Selection& selection, Grant& grant) {
  SharingRules(facts, vendor, inventory, selection, grant).apply();
}

void note_passed_devices(const VendorFacts& vendor, Grant& grant) {
  for (const Device& device : vendor.inventory.devices) {
    const auto is_it = [&](const Grant::Given& given) { return given.device.key() == device.key(); };
    if (!device.nodes.empty() && contains(vendor.passed_nodes, device.nodes.front().number) &&
        !has(grant.given, is_it))
      grant.passed.push_back(device);
  }
}

}  // namespace accel
