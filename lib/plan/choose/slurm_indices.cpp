#include "plan/choose/caller.hpp"

namespace accel {
namespace {

// The container's devices, by Slurm's position, with the name by which the vendor's library knows each.
using NamesByPosition = std::map<std::uint64_t, std::string>;

NamesByPosition names_on_host(const Grant& grant) {
  NamesByPosition names;
  if (!grant.caller.slurm) return names;
  const SlurmShare& share = *grant.caller.slurm;
  for (const Grant::Given& given : grant.given) {
    const Device& device = given.device;
    const auto position = share.positions.find(device.nodes.at(0).path);
    if (position == share.positions.end()) continue;
    // Jobs outside containers go by Slurm's numbers, so we keep those wherever they work.
    std::string name = share.numbers_are_indices ? position->second : device.index;
    if (device.is_slice && !device.ids.empty()) name = device.ids.front();
    names.emplace(parse_number(position->second).value_or(0), name);
  }
  return names;
}

NamesByPosition counted_from_zero(NamesByPosition names) {
  std::size_t next = 0;
  for (auto& entry : names) entry.second = std::to_string(next++);
  return names;
}

// If the list names none of the container's devices, as when the variable is not set, it gets them all.
Strings translated(const Strings& positions, const NamesByPosition& names) {
  Strings items;
  for (const std::string& position : positions) {
    if (const auto name = names.find(parse_number(position).value_or(0)); name != names.end())
      items.push_back(name->second);
  }
  if (!items.empty()) return items;
  for (const auto& entry : names) items.push_back(entry.second);
  return items;
}

}  // namespace

void fit_slurms_indices(const Facts& facts, const std::vector<Grant>& grants, Plan& plan) {
  const SlurmJob& job = facts.asker.job;
  const bool has_own_dev = facts.container.has_own_dev && !facts.container.is_privileged;
  NamesByPosition of_all;
  for (const Grant& grant : grants) of_all.merge(names_on_host(grant));
  if (of_all.empty()) return;

  for (std::size_t i = 0; i < grants.size(); ++i) {
    const NamesByPosition own = names_on_host(grants[i]);
    // One vendor's libraries also read another's variable.
    NamesByPosition names = own.empty() ? of_all : own;
    if (has_own_dev) names = counted_from_zero(names);
    const VendorInfo::Words& variables = facts.vendors[i].info->index_variables;
    for (const std::string_view variable : variables) {
      const auto typed = job.indices.find(variable);
      const bool is_set = typed != job.indices.end();
      if (!is_set && (has_own_dev || own.empty() || variable != variables.front())) continue;
      Strings items = is_set ? typed->second : Strings{};
      // The user may have put something else there, such as UUIDs or nothing.
      const auto is_foreign = [&](const std::string& item) { return !contains(job.granted, item); };
      if (!is_set || (!items.empty() && !has(items, is_foreign))) {
        items = translated(items, names);
      } else if (has_own_dev) {
        continue;
      }
      // An unchanged value is set too where that is possible, because an engine may drop the job's.
      if (is_set && items == typed->second && !facts.route.sets_variables) continue;
      plan.set_variable({std::string(variable), join(items, ","),
                         has_own_dev ? "it sees only the job's devices" : "it sees other jobs' devices too"});
    }
  }
}

}  // namespace accel
