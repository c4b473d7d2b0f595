#include "app/bookkeeper.hpp"

#include <ctime>
#include <random>
#include <thread>

#include "app/checkpoint.hpp"
#include "app/holders.hpp"
#include "host/hardware/cgroups.hpp"
#include "host/schedulers/pod.hpp"
#include "plan/choose/choose.hpp"
#include "records/runtime_record.hpp"
#include "records/user_records.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"
#include "sys/system_log.hpp"

namespace accel {
namespace {

// The lock is held for a millisecond or so. Only a stopped process holds it longer.
constexpr std::chrono::milliseconds kWaitToReserve{20000};
constexpr std::chrono::milliseconds kWaitToHold{2000};
constexpr std::chrono::milliseconds kWaitToNote{100};

void read_names_in(const Spec& spec, ContainerRecord& record) {
  const Json& annotations = spec["annotations"];
  if (annotations.is_object()) {
    record.name = annotations.value("nerdctl/name", "");
    record.image = annotations.value("io.kubernetes.cri.image-name",
                                     annotations.value("io.kubernetes.cri-o.ImageName", ""));
  }
  if (const auto pod = read_pod(spec); pod && !pod->name.empty())
    record.name = fmt::format("{}/{}/{}", pod->name_space, pod->name, pod->container_name);
  record.name_source = find_name_source(spec, record.id);
}

bool takes_devices_alone(const Facts& facts) {
  return has(facts.vendors, [&](const VendorFacts& vendor) {
    return depends_on_holders(facts, vendor) &&
           (vendor.asks_for_free() || facts.file.settings.sharing_policy == "exclusive");
  });
}

}  // namespace

Bookkeeper::Bookkeeper(ContainerRecord record, const Spec* spec) : record_(std::move(record)) {
  record_.since = std::time(nullptr);
  if (record_.first_process.pid > 0) {
    earlier_ = is_rootless() ? user_records::read_own(record_.file) : RecordStore::own().read(record_.file);
    is_repeat_ = earlier_ && earlier_->first_process == record_.first_process;
    if (earlier_ && is_repeat_) record_.warnings = earlier_->warnings;
  }
  try {
    if (spec != nullptr) read_names_in(*spec, record_);
  } catch (const std::exception&) {
    return;  // Reading the container reports a malformed spec, in better words.
  }
}

Strings Bookkeeper::own_files() const { return {record_.file, earlier_ ? earlier_->file : ""}; }

void Bookkeeper::read_earlier(Facts& facts) {
  const bool may_matter =
      facts.container.restarts || has(facts.vendors, std::mem_fn(&VendorFacts::leaves_choice_to_us));
  if (!is_repeat_ && !record_.file.empty() && may_matter)
    earlier_ = RecordStore::own().read_earlier(record_.id);
  const auto& before = checkpointed_ ? checkpointed_ : earlier_;
  if (!before) return;
  for (VendorFacts& vendor : facts.vendors) {
    for (Device& device : vendor.inventory.devices) {
      device.was_ours = has(before->devices, [&](const auto& held) { return held.key == device.key(); });
      device.is_held_by_us = device.was_ours && is_repeat_;
    }
  }
}

// Root and the users share no lock, because a user could hold it for ever. Each writes its record and then
// looks again, so of two that chose at once, at least one sees the other.
bool Bookkeeper::was_overtaken(Facts facts, const Decision& decision) const {
  read_holders(own_files(), user_records::read_live(), facts);
  for (std::size_t i = 0; i < facts.vendors.size(); ++i) {
    for (const Device& now : facts.vendors[i].inventory.devices) {
      const auto is_taken = [&](const Grant::Given& given) {
        return given.device.key() == now.key() && given.device.holders.size() < now.holders.size();
      };
      if (has(decision.grants[i].given, is_taken)) return true;
    }
  }
  return false;
}

Decision Bookkeeper::choose_and_hold(Facts& facts) {
  if (!has(facts.vendors, [&](const VendorFacts& vendor) { return depends_on_holders(facts, vendor); }))
    return choose(facts);
  read_earlier(facts);
  const bool is_root = !facts.host.is_rootless;
  const bool must_hold = !record_.file.empty() && takes_devices_alone(facts);
  const auto lock =
      record_.file.empty() ? std::nullopt : RecordStore::own().lock(must_hold ? kWaitToReserve : kWaitToHold);
  for (unsigned tries = 1;; ++tries) {
    read_holders(own_files(), user_records::read_live(), facts);
    Decision decision = choose(facts);
    if (record_.file.empty() || is_repeat_) return decision;
    note_devices(facts, decision);
    try {
      if (record_.holds_devices()) write(lock);
    } catch (const Error& error) {
      if (must_hold) throw Error(error.problem().with_prefix("cannot note who holds which device: "));
    }
    const bool may_be_overtaken =
        is_saved_ && tries < (is_root ? 3 : 50) && (!is_root || user_records::exist());
    if (!may_be_overtaken || !was_overtaken(facts, decision)) return decision;
    if (is_root) continue;
    user_records::remove(record_.file);
    std::this_thread::sleep_for(std::chrono::milliseconds(std::random_device()() % (5 * tries)));
  }
}

void Bookkeeper::write(const std::optional<RecordStore::Lock>& lock) {
  const RecordStore store = RecordStore::own();
  if (is_rootless() && (!record_.devices.empty() || !record_.nodes.empty())) {
    user_records::write(record_);
    is_saved_ = true;
    if (record_.runtime.empty() || !lock) return;  // Only our runtime needs a private copy.
  }
  if (!lock) {
    throw Error("the records cannot be locked")
        .with_remedy(
            "look for a start that is stopped, see whether /run is full, and that only root can write "
            "/run/accel-container-runtime");
  }
  // What an earlier container of this id held is released now.
  for (const std::string& file : is_repeat_ || std::exchange(has_cleared_, true) ? Strings{} : own_files()) {
    if (const auto old = file.empty() ? std::nullopt : store.read(file)) store.release(*lock, *old);
  }
  store.write(*lock, record_);
  is_saved_ = true;
}

void Bookkeeper::note_devices(const Facts& facts, const Decision& decision) {
  record_.user = facts.asker.user;
  record_.restarts = facts.container.restarts;
  record_.was_chosen = has(facts.vendors, std::mem_fn(&VendorFacts::leaves_choice_to_us));
  if (!record_.runtime.empty()) record_.cgroup = cgroup_directory(facts.container.cgroup_path);
  record_.devices.clear();
  record_.unheld.clear();
  for (std::size_t i = 0; i < decision.grants.size(); ++i) {
    const Grant& grant = decision.grants[i];
    const std::string vendor(facts.vendors[i].info->name);
    const auto limit_of = [&](const Device& device) {
      const auto found = grant.memory_limits.find(device.key());
      return found == grant.memory_limits.end() ? 0 : found->second.bytes;
    };
    for (const auto& [device, ports] : grant.given) {
      record_.devices.push_back({vendor, device.index, device.key(), grant.names_devices, grant.holds_devices,
                                 grant.reserves_devices, limit_of(device)});
      if (!facts.route.can_reserve && grant.holds_devices && device.holders.empty() &&
          depends_on_holders(facts, facts.vendors[i]))
        record_.unheld.push_back(device.key());
    }
    for (const Device& device : grant.passed)
      record_.devices.push_back({vendor, device.index, device.key(), true, true, false, limit_of(device)});
    record_.shares_by_memory |= grant.shares_by_memory;
  }
}

Problems Bookkeeper::note_plan(const Facts& facts, const Decision& decision, const Plan& plan) {
  const auto gives_any = [](const Grant& grant) { return grant.gives_driver || !grant.passed.empty(); };
  if (plan.nodes.empty() && !checkpointed_ && !has(decision.grants, gives_any)) return {};
  note_devices(facts, decision);
  record_.nodes = plan.nodes;
  for (const Grant& grant : decision.grants) {
    for (const Device& device : grant.passed) record_.nodes.push_back(device.nodes.front());
  }
  for (const Variable& variable : plan.process.variables) {
    if (variable.name != "ACCEL_WARNINGS") record_.variables.push_back(variable.name + "=" + variable.value);
  }
  for (const Driver& driver : plan.steps.drivers) {
    if (!driver.version.empty()) record_.driver_versions[driver.vendor] = driver.version;
  }
  for (const std::string& warning : texts_of(plan.problems)) {
    if (!contains(record_.warnings, warning)) record_.warnings.push_back(warning);
  }
  if (checkpointed_) require_same_devices(*checkpointed_, record_);
  if (record_.file.empty()) return {};
  read_engines_names(record_);
  const auto failure = save();
  log_grant();
  if (!failure || !record_.holds_devices()) return {};
  return {failure->with_prefix("other containers will take this one's devices for free: ")};
}

void Bookkeeper::adopt(const ContainerRecord& granted, bool is_exclusive) {
  record_.user = granted.user;
  record_.devices = granted.devices;
  record_.nodes = granted.nodes;
  record_.variables = granted.variables;
  record_.driver_versions = granted.driver_versions;
  record_.warnings = granted.warnings;
  read_engines_names(record_);
  if (const auto failure = save(); failure && is_exclusive && record_.holds_devices())
    throw Error(failure->with_prefix("cannot note who holds which device: "));
  // With our record written, nobody else can take the devices. Another container may have since `precreate`.
  for (const auto& device : granted.devices) {
    if (!contains(granted.unheld, device.key)) continue;
    for (const ContainerRecord& other :
         RecordStore::roots().holders_of(device.vendor, device.key, SIZE_MAX, own_files())) {
      if (!is_exclusive && !other.has_reservation()) continue;
      throw Error("{} device {} has just been taken by container {}", device.vendor, device.index,
                  log_text(other))
          .with_remedy("ask for a free one with free:N");
    }
  }
  log_grant();
}

std::optional<Problem> Bookkeeper::save() try {
  const RecordStore store = RecordStore::own();
  write(store.lock(record_.devices.empty() ? kWaitToNote : kWaitToHold));
  store.sweep(4);  // Some containers end without `delete`, so check a few old records at each start.
  return std::nullopt;
} catch (const Error& error) {
  return error.as_warning();
}

void Bookkeeper::forget() const {
  const RecordStore store = RecordStore::own();
  const auto old = store.read(record_.file);
  if (const auto lock = old ? store.lock(kWaitToNote) : std::nullopt; lock && old) store.release(*lock, *old);
}

Fd Bookkeeper::open_for_warnings() const { return is_saved_ ? open_record_for_warnings(record_.file) : Fd(); }

void Bookkeeper::note_warnings(const Problems& warnings) const {
  for (const Problem& warning : warnings) write_line(open_for_warnings().get(), to_text(warning.text()));
}

void Bookkeeper::log_grant() const {
  if (is_repeat_ || record_.devices.empty()) return;
  write_to_system_log(Severity::note, fmt::format("granted container {}{}", log_text(record_),
                                                  record_.holds_devices() ? "" : ", as a monitor"));
}

void Bookkeeper::note_refusal(const Error& refusal) const {
  RecordStore::own().sweep(64);  // This starts the two minutes of a holder that is about to restart.
  ContainerRecord named = record_;
  named.devices.clear();
  read_engines_names(named);
  write_to_system_log(Severity::warning,
                      fmt::format("refused container {}: {}", log_text(named), refusal.what()));
}

Bookkeeper books_of_caller(pid_t process, const std::string& engine, const std::string& image) {
  ContainerRecord record = new_record("", process);
  record.name = fmt::format("{}-{}", engine, process);
  record.image = image;
  return Bookkeeper(record);
}

pid_t engines_process() {
  // Each engine calls its hooks from a short-lived copy of itself. getppid would count in the container's PID
  // namespace, while /proc is still the host's.
  pid_t process = read_process_status("self").value_or(ProcessStatus{}).parent;
  while (const auto own = read_process_status(std::to_string(process))) {
    const auto parent = read_process_status(std::to_string(own->parent));
    if (!parent || parent->name != own->name) break;
    process = own->parent;
  }
  return process;
}

}  // namespace accel
