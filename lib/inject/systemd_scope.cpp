#include <fmt/format.h>

#include "base/environment.hpp"
#include "inject/device_cgroup.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel {
namespace {

// By absolute path and with an empty environment, so that nothing of the container chooses what runs.
std::optional<std::string> systemctl(Strings arguments) {
  arguments.insert(arguments.begin(), find_systemctl());
  return output_of(arguments, {}, std::chrono::seconds(30));
}

}  // namespace

std::string find_systemctl() { return find_program("systemctl", kSystemPath); }

std::optional<SystemdScope> SystemdScope::of(const std::string& cgroup) {
  if (!cgroup.ends_with(".scope") || !exists("/run/systemd/system")) return std::nullopt;
  SystemdScope scope;
  scope.unit_ = file_name(cgroup);
  const auto answer =
      systemctl({"show", "--property=ControlGroup,DevicePolicy,DeviceAllow,BPFProgram", "--", scope.unit_});
  if (!answer) return scope;

  const Environment properties{split(*answer, "\n")};
  if (properties.value("ControlGroup") != cgroup) return std::nullopt;  // It only looks like a scope.
  scope.has_answered_ = true;
  // Without a list, "auto" allows everything, and our entries would turn that into "only these".
  scope.has_device_list_ =
      properties.value("DevicePolicy") != "auto" || !properties.value("DeviceAllow").empty();
  if (const std::string program = properties.value("BPFProgram"); program.starts_with("device:")) {
    scope.pinned_filter_ = program.substr(program.find(':') + 1);
  }
  return scope;
}

bool SystemdScope::allow(const std::vector<DeviceNumber>& devices) const {
  if (!has_device_list_) return has_answered_;
  Strings arguments{"set-property", "--runtime", "--", unit_};
  for (const DeviceNumber& device : devices) {
    arguments.push_back(fmt::format("DeviceAllow=/dev/char/{}:{} rwm", device.major, device.minor));
  }
  return systemctl(arguments).has_value();
}

}  // namespace accel
