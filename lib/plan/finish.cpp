#include "plan/finish.hpp"

#include "plan/node_access.hpp"
#include "plan/placement.hpp"
#include "plan/privileges.hpp"
#include "plan/shared_memory.hpp"

namespace accel {

Variable warnings_variable(const Strings& warnings) {
  constexpr std::size_t kLongest =
      8192;  // A variable of 128 KiB would stop the container's program from starting.
  Strings shown;
  std::size_t length = 0;
  for (const std::string& warning : warnings) {
    std::string text = printable(warning);
    length += text.size() + 3;
    if (length > kLongest) break;
    shown.push_back(std::move(text));
  }
  if (shown.size() < warnings.size())
    shown.push_back(std::to_string(warnings.size() - shown.size()) + " more warnings");
  return {"ACCEL_WARNINGS", join(shown, " | "), "some engines hide warnings", true};
}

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
    plan.set_variable(warnings_variable(plan.warnings));
  }
}

}  // namespace accel
