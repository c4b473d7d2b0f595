#include "deliver/cdi_writer.hpp"

#include "deliver/apptainer_writer.hpp"
#include "deliver/spec_writer.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

// The first that allows names that start with a digit, and the last that Podman 4.3 reads.
constexpr const char* kCdiVersion = "0.5.0";

// Each has the host's owner and mode, because the low-level runtime would also make it in a user's volume.
// The hook opens those in the container's own /dev to every user.
Json node_list(const std::vector<Node>& nodes) {
  Json list = Json::array();
  for (const Node& node : nodes) {
    if (has(list, [&](const Json& listed) { return listed["path"] == node.path; })) continue;
    Json& entry = list.emplace_back(Json{{"path", node.path},
                                         {"type", "c"},
                                         {"major", node.number.major},
                                         {"minor", node.number.minor},
                                         {"fileMode", node.host_path.empty() ? 0600 : node.host_mode},
                                         {"uid", node.host_uid},
                                         {"gid", node.host_gid},
                                         {"permissions", "rwm"}});
    if (!node.host_path.empty() && node.host_path != node.path) entry["hostPath"] = node.host_path;
  }
  return list;
}

// A library with a version of its own can be upgraded while the module stays loaded, and then nothing writes
// the CDI file again. The link with its SONAME outlives that.
std::string lasting_path(const Driver& driver, const std::string& source) {
  if (!driver.version.empty() && source.ends_with(driver.version)) return source;
  for (const DriverFile& file : driver.files) {
    if (file.source != source || file.kind == DriverFile::Kind::tool) continue;
    std::string link = parent_path(source) + "/" + file.names.front();
    if (real_path(link) == source) return link;
  }
  return source;
}

// Apptainer ignores hooks, but puts whatever is mounted in its library directory on LD_LIBRARY_PATH. For
// other engines the tmpfs keeps the mount points out of the image's layer; Apptainer takes it for one more
// file.
Json mounts_for_engines_without_hooks(const std::vector<Driver>& drivers) {
  const std::string directory(kApptainerLibraries);
  Json mounts = Json::array({{{"hostPath", "/dev/null"},
                              {"containerPath", directory},
                              {"type", "tmpfs"},
                              {"options", Strings{"nosuid", "nodev", "mode=755", "size=1m"}}}});
  for (const Driver& driver : drivers) {
    for (const Mount& mount : flat_mounts(driver, {directory, directory})) {
      mounts.push_back({{"hostPath", lasting_path(driver, mount.source)},
                        {"containerPath", mount.destination},
                        {"options", Strings{"bind", "ro", "nosuid", "nodev"}}});
    }
  }
  return mounts;
}

std::string devices_variable(const std::vector<Device>& devices) {
  Strings entries;
  for (const Device& device : devices) {
    if (!device.has_index) continue;
    const DeviceNumber number = device.nodes.front().number;
    entries.push_back(fmt::format("{},{},{},{}", number.major, number.minor, device.index,
                                  device.ids.empty() ? device.key() : device.ids.front()));
  }
  return fmt::format("{}={}", kCdiDevicesVariable, join(entries, " "));
}

Json named_devices(const std::vector<Device>& devices) {
  Json list;
  const auto add = [&](const std::string& name, const std::vector<Node>& nodes) {
    list.push_back({{"name", name}, {"containerEdits", {{"deviceNodes", node_list(nodes)}}}});
  };
  std::vector<Node> all;
  for (const Device& device : devices) {
    append(all, device.nodes);
    if (is_sliced(device, devices)) continue;
    if (device.has_index) add(device.index, device.nodes);
    for (const std::string& name : device.cdi_names) add(name, device.nodes);
  }
  add("all", all);
  return list;
}

}  // namespace

std::string cdi_text(const VendorInfo& vendor, const Plan& plan, const std::string& hook_path,
                     const std::string& hook_argument) {
  Json spec{{"cdiVersion", kCdiVersion}, {"kind", vendor.cdi_kind}, {"devices", named_devices(plan.devices)}};
  Json& shared = spec["containerEdits"];
  // The vendor's own runtime, if it comes next, would let an image's `all` widen the choice.
  if (!vendor.devices_variable.empty())
    shared["env"] = Strings{fmt::format("{}=void", vendor.devices_variable)};
  std::vector<Node> shared_nodes = plan.nodes;
  std::erase_if(shared_nodes, [](const Node& node) { return !node.owner.empty(); });
  if (!shared_nodes.empty()) shared["deviceNodes"] = node_list(shared_nodes);
  if (!plan.steps.drivers.empty()) shared["mounts"] = mounts_for_engines_without_hooks(plan.steps.drivers);
  Json& hook = shared["hooks"].emplace_back(hook_entry(hook_path, hook_argument));
  hook["hookName"] = "createRuntime";
  hook["env"].push_back(devices_variable(plan.devices));
  return to_text(spec, 2);
}

}  // namespace accel
