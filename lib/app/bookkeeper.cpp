#include "app/bookkeeper.hpp"

#include <ctime>

#include "app/checkpoint.hpp"
#include "host/schedulers/pod.hpp"
#include "oci/json.hpp"
#include "plan/choose/choose.hpp"
#include "records/container_record.hpp"
#include "records/store.hpp"
#include "sys/file.hpp"
#include "sys/system_log.hpp"

namespace accel {
namespace {

// The lock is held for a millisecond or so. Only a stopped process holds it longer.
constexpr std::chrono::milliseconds kWaitToReserve{20000};
constexpr std::chrono::milliseconds kWaitToHold{2000};
constexpr std::chrono::milliseconds kWaitToNote{100};

std::string name_in(const Spec& spec) {
  if (const auto pod = read_pod(spec); pod && !pod->name.empty())
    return fmt::format("{}/{}/{}", pod->name_space, pod->name, pod->container_name);
  return spec["annotations"].is_object() ? spec["annotations"].value("nerdctl/name", "") : "";
}

std::string title_of(const ContainerRecord& record) {
  return record.name.empty() ? record.id : fmt::format("{} ({})", record.id, record.name);
}

}  // namespace

Bookkeeper::Bookkeeper(ContainerRecord record, const Spec* spec) : record_(std::move(record)) {
  record_.since = std::time(nullptr);
  if (record_.first_process.pid > 0) {
    const auto earlier = RecordStore::own().read(record_.file);
    is_repeat_ = earlier && earlier->first_process == record_.first_process;
    if (earlier && is_repeat_) record_.warnings = earlier->warnings;
  }
  if (spec == nullptr) return;
  try {
    record_.name = name_in(*spec);
    record_.name_source = find_name_source(*spec, record_.id);
  } catch (const std::exception&) {
    return;  // Reading the container reports a malformed spec, in better words.
  }
}

void Bookkeeper::read_holders(VendorFacts& vendor) const {
  const RecordStore store = RecordStore::roots();
  for (Device& device : vendor.inventory.devices) {
    const std::string key = device.key();
    device.was_ours =
        checkpointed_ && has(checkpointed_->devices, [&](const auto& held) { return held.key == key; });
    // One other holder is enough to decide, and ours may come before it.
    for (const ContainerRecord& holder : store.holders_of(vendor.info->name, key, is_repeat_ ? 2 : 1)) {
      const auto is_named = [&](const auto& held) { return held.key == key && held.is_named; };
      if (holder.file == record_.file) device.is_held_by_us = true;
      if (holder.file != record_.file)
        device.holders.push_back({holder.id, holder.name, has(holder.devices, is_named)});
    }
  }
}

void Bookkeeper::read_holders(Facts& facts) {
  const auto takes_alone = [&](const VendorFacts& vendor) {
    return depends_on_holders(facts, vendor) &&
           (vendor.asks_for_free() || facts.file.settings.sharing_policy == "exclusive");
  };
  if (!record_.file.empty() && !facts.host.is_rootless && has(facts.vendors, takes_alone)) {
    lock_ = RecordStore::own().lock(kWaitToReserve);
    if (!lock_) {
      throw Error("cannot lock the records of who holds which device")
          .with_remedy("see whether /run is full, and that only root can write /run/accel-container-runtime");
    }
  }
  for (VendorFacts& vendor : facts.vendors) {
    if (depends_on_holders(facts, vendor)) read_holders(vendor);
  }
}

void Bookkeeper::reserve(const Facts& facts, const Decision& decision) {
  const auto lock = std::exchange(lock_, std::nullopt);
  if (!lock) return;
  note_devices(facts, decision);
  RecordStore::own().remove(*lock, record_.file);
  RecordStore::own().write(*lock, record_);
  is_saved_ = true;
}

void Bookkeeper::note_devices(const Facts& facts, const Decision& decision) {
  const std::vector<Grant>& grants = decision.grants;
  record_.devices.clear();
  for (std::size_t i = 0; i < grants.size(); ++i) {
    for (const Grant::Given& given : grants[i].given) {
      record_.devices.push_back({std::string(facts.vendors[i].info->name), given.device.index,
                                 given.device.key(), grants[i].names_devices, grants[i].holds_devices});
    }
  }
}

void Bookkeeper::note_plan(const Facts& facts, const Decision& decision, const Plan& plan) {
  if (plan.nodes.empty() && !checkpointed_ && !has(decision.grants, std::mem_fn(&Grant::gives_driver)))
    return;
  note_devices(facts, decision);
  record_.nodes = plan.nodes;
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
  if (record_.file.empty()) return;
  record_.name = current_name(record_);
  save();
  log_grant();
}

void Bookkeeper::adopt(const ContainerRecord& granted) {
  record_.devices = granted.devices;
  record_.nodes = granted.nodes;
  record_.variables = granted.variables;
  record_.driver_versions = granted.driver_versions;
  record_.warnings = granted.warnings;
  record_.name = current_name(record_);
  save();
  log_grant();
}

void Bookkeeper::save() try {
  const RecordStore store = RecordStore::own();
  // Some containers end without `delete`, so check four old records at each start.
  if (!is_saved_) store.sweep(4);
  const auto lock = store.lock(record_.devices.empty() ? kWaitToNote : kWaitToHold);
  if (!lock) return;
  if (!is_saved_ && !is_repeat_) store.remove(*lock, record_.file);
  store.write(*lock, record_);
  is_saved_ = true;
} catch (const Error&) {
  return;
}

void Bookkeeper::forget() const {
  const RecordStore store = RecordStore::own();
  if (const auto lock = store.read(record_.file) ? store.lock(kWaitToNote) : std::nullopt)
    store.remove(*lock, record_.file);
}

Fd Bookkeeper::open_for_warnings() const {
  return is_saved_ ? RecordStore::own().open_to_append(record_.file) : Fd();
}

void Bookkeeper::note_warnings(const Problems& warnings) const {
  for (const Problem& warning : warnings) write_line(open_for_warnings().get(), to_text(warning.text()));
}

void Bookkeeper::log_grant() const {
  if (is_repeat_ || record_.devices.empty()) return;
  std::map<std::string, Strings> indices;
  for (const auto& device : record_.devices) indices[device.vendor].push_back(device.index);
  Strings parts;
  for (const auto& [vendor, list] : indices) parts.push_back(vendor + " " + join(list, ","));
  write_to_system_log(Severity::note,
                      fmt::format("granted container {}: {}{}", title_of(record_), join(parts, "; "),
                                  record_.devices.front().is_held ? "" : ", as a monitor"));
}

void Bookkeeper::note_refusal(const Error& refusal) {
  lock_.reset();
  ContainerRecord named = record_;
  named.name = current_name(named);
  write_to_system_log(Severity::warning,
                      fmt::format("refused container {}: {}",
                                  named.id.empty() ? "(not yet created)" : title_of(named), refusal.what()));
}

}  // namespace accel
