#include "apply/carriage.hpp"

namespace accel {

Strings left_behind(const Plan& plan, Carriage carriage) {
  Strings missing;
  for (const Variable& variable : plan.process.variables) {
    if (!variable.is_informative) {
      missing.push_back(variable.name + "=" + excerpt(variable.value));
    }
  }
  for (const auto& capability : plan.process.capabilities) {
    if (!carriage.capabilities) missing.push_back(capability.value);
  }
  for (const auto& group : plan.process.groups) {
    missing.push_back("the group " + std::to_string(group.value) + ", which " + group.reason);
  }
  return missing;
}

}  // namespace accel
