#include "plan/finish.hpp"

#include "plan/node_access.hpp"
#include "plan/placement.hpp"
#include "plan/privileges.hpp"
#include "plan/shared_memory.hpp"

namespace accel {

void finish_plan(const std::vector<const Vendor*>& granted, const Container& container, const Host& host,
                 const Settings& settings, Plan& plan) {
  // What the user mounted stays visible.
  std::erase_if(plan.mounts, [&](const Mount& mount) {
    return has(container.volumes,
               [&](const Volume& volume) { return volume.destination == mount.destination; });
  });
  plan_node_access(container, host, plan);
  plan_placement(container, host, plan);
  if (!granted.empty()) {
    plan_shared_memory(container, host, settings, plan);
    plan_privileges(granted, container, host, settings, plan);
  }
  if (!plan.warnings.empty()) {
    plan.set_variable(
        {"ACCEL_WARNINGS", printable(join(plan.warnings, " | ")), "some engines hide warnings", true});
  }
}

}  // namespace accel
