#include "app/holders.hpp"

#include "plan/choose/choose.hpp"
#include "records/store.hpp"
#include "sys/privilege.hpp"

namespace accel {
bool user_can_open(const ContainerRecord& record, const Device& device) {
  if (device.nodes.empty()) return false;
  const Node& node = device.nodes.front();
  // In a user namespace, we see neither the node's owner nor the other user's groups.
  return node.is_open_to_all() || node.host_uid == record.user || is_in_user_namespace() ||
         (node.is_open_to_group() && contains(record.groups, node.host_gid));
}

void add_holder(const ContainerRecord& record, const VendorInfo& vendor, Device& device) {
  const Strings keys = device.keys();
  for (const ContainerRecord::HeldDevice& held : record.devices) {
    if (!held.is_held || held.vendor != vendor.name || !contains(keys, held.key)) continue;
    if (record.is_users && !user_can_open(record, device)) return;
    device.holders.push_back({record.id, record.name, held.is_named, held.is_reserved, held.memory,
                              record.shares_by_memory && held.memory != 0, record.user, record.is_users});
    return;
  }
}

void read_holders(const Strings& own_files, const std::vector<ContainerRecord>& users, Facts& facts) {
  const RecordStore store = RecordStore::roots();
  std::vector<ContainerRecord> known = store.read_reserving();
  Strings known_files = is_rootless() ? Strings{} : own_files;
  for (const ContainerRecord& record : known) known_files.push_back(record.file);
  append(known, users);
  std::erase_if(known, [&](const ContainerRecord& record) {
    return contains(own_files, record.file) && record.is_users == is_rootless() &&
           (!record.is_users || record.user == facts.asker.user);
  });
  for (VendorFacts& vendor : facts.vendors) {
    if (!depends_on_holders(facts, vendor)) continue;
    const std::size_t most = plain_holders_needed(facts, vendor);
    for (Device& device : vendor.inventory.devices) {
      device.holders.clear();
      for (const ContainerRecord& record : known) add_holder(record, *vendor.info, device);
      for (const std::string& key : most == 0 ? Strings{} : device.keys()) {
        for (const ContainerRecord& record : store.holders_of(vendor.info->name, key, most, known_files))
          add_holder(record, *vendor.info, device);
      }
    }
  }
}

}  // namespace accel
